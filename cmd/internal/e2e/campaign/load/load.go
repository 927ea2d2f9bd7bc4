// Package load sends a campaign's messages by every path at once, at the pace that
// it is allowed, and records in the ledger what each sender was told.
package load

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/cmd/internal/e2e/campaign/ledger"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
)

// Load is the senders. They read too, since a device catches up before it sends.
type Load struct {
	world   *topology.World
	book    *ledger.Ledger
	senders []*sender
	work    sync.WaitGroup
	// trouble is told of each refusal, broken connection and long wait.
	trouble io.Writer
}

// A session is a connection or a process that takes messages. Its send records
// those that are answered; after an error it is closed.
type session interface {
	send(batch []*ledger.Message) error
	io.Closer
}

// sender is one user's client for one path.
type sender struct {
	path     path
	name     string
	open     func() (session, error)
	messages []*ledger.Message
	// phase keeps senders with few messages from all sending at the same moments.
	phase float64

	allowed, done atomic.Int64
	wake          chan struct{}
}

// due returns how many of its messages make up a part of the load. Part 0 is its first.
func (s *sender) due(part float64) int64 {
	return 1 + int64(math.Floor(min(max(part, 0), 1)*float64(len(s.messages)-1)+s.phase))
}

// Start plans a number of messages in a ledger, and sends the first of each sender.
func Start(w *topology.World, book *ledger.Ledger, messages int, chance *rand.Rand, trouble io.Writer) *Load {
	l := &Load{world: w, book: book, senders: plan(clientsOf(w), book, messages, leastEach, chance), trouble: trouble}
	return l.start()
}

func (l *Load) start() *Load {
	l.Allow(0)
	for _, s := range l.senders {
		l.work.Go(func() { l.run(s) })
	}
	return l
}

// Allow lets the senders go on to a part of their messages, from 0 to 1.
func (l *Load) Allow(part float64) {
	for _, s := range l.senders {
		s.allowed.Store(s.due(part))
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

// Await returns once each sender has tried a part of its messages.
func (l *Load) Await(part float64) error {
	return l.world.Await("the load goes on", 10*time.Millisecond, func() (string, error) {
		for _, s := range l.senders {
			if done := s.done.Load(); done < s.due(part) {
				return fmt.Sprintf("%s has tried %d messages", s.name, done), nil
			}
		}
		return "", nil
	})
}

// Tried returns how many messages that is, in all.
func (l *Load) Tried() (n int64) {
	for _, s := range l.senders {
		n += s.done.Load()
	}
	return n
}

// Wait returns once every client has gone. The load must be over, or the campaign have failed.
func (l *Load) Wait() { l.work.Wait() }

const (
	// retryPause is how long a client waits after trouble.
	retryPause = 200 * time.Millisecond
	// slow is a wait that is longer than any fault.
	slow = 5 * time.Second
)

func (l *Load) run(s *sender) {
	var current session
	defer func() {
		if current != nil {
			current.Close()
		}
	}()
	for done, tries := 0, 0; done < len(s.messages); s.done.Store(int64(done)) {
		var err error
		batch := s.messages[done:min(int(s.allowed.Load()), done+s.path.batch)]
		began := time.Now()
		switch {
		case len(batch) == 0:
			select {
			case <-s.wake:
				continue
			case <-l.world.Context().Done():
				return
			}
		case current == nil:
			if current, err = s.open(); err != nil {
				current = nil
			}
		default:
			for _, m := range batch {
				m.Record(ledger.InDoubt)
			}
			if err = current.send(batch); err != nil {
				current.Close()
				current = nil
			}
			if tries++; err == nil || tries > s.path.repeats || s.path.ifDeferred && !deferred(err) {
				done, tries = done+len(batch), 0
			}
		}
		if took := time.Since(began); took > slow {
			fmt.Fprintf(l.trouble, "%s %s, at %s: waited %v\n", l.world.Stamp(), s.name, batch[0].Mark, took)
		}
		if err != nil {
			fmt.Fprintf(l.trouble, "%s %s, at %s: %v\n", l.world.Stamp(), s.name, batch[0].Mark, err)
			if l.world.Sleep(retryPause) != nil {
				return
			}
		}
	}
}
