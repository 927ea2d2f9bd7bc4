// Package homes does what a target's policy asks of an agent towards other
// agents: it passes the policy on to those who keep or use the target, finds the final
// list of a closed one, and hands a former home's list over to the present homes.
// It also finds a target's charter, and asks whether bodies in custody are wanted.
//
// Call [Steward.Run]. What is left to do is in the store, and each step can be
// repeated, so a crash loses nothing.
package homes

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	// lookEvery is how often the steward looks whether a retry has become due.
	lookEvery = 500 * time.Millisecond
	// The wait between tries is a quarter of a duty's age, within these bounds.
	minRetry = time.Second
	maxRetry = 15 * time.Minute
	// targetsAtOnce bounds the targets that are worked on at a time.
	targetsAtOnce = 32
)

// Config is what a steward needs.
type Config struct {
	Domain keys.Domain
	Store  *store.Store
	Peers  *peers.Pool
	Clock  func() time.Time
	Log    *slog.Logger
}

// Steward is safe for concurrent use.
type Steward struct {
	Config
	nudged chan struct{}

	mu     sync.Mutex // guards duties, their fields, and busy
	duties map[target.ID]*duty
	busy   int
}

// duty is a target that may have something to do.
type duty struct {
	since, next time.Time
	// working is set during a try; renewed, if there was news since that began.
	working, renewed bool
	// handed is for the try under way alone.
	handed progress
}

// New returns a steward that does nothing in the background until it is run.
func New(config Config) *Steward {
	return &Steward{Config: config, nudged: make(chan struct{}, 1), duties: map[target.ID]*duty{}}
}

// Notice says that the policies of targets have changed. It never blocks.
func (s *Steward) Notice(ids ...target.ID) {
	if len(ids) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range ids {
		if s.duties[id] == nil {
			s.duties[id] = &duty{}
		}
		d := s.duties[id]
		d.since, d.next, d.renewed = s.Clock(), time.Time{}, true
	}
	s.wake()
}

// Alive says that another agent has been heard from, so that a retry may succeed.
func (s *Steward) Alive() {
	s.mu.Lock()
	defer s.mu.Unlock()
	soon := s.Clock().Add(minRetry)
	for _, d := range s.duties {
		if d.next.After(soon) {
			d.next = soon
		}
	}
}

func (s *Steward) now() tism.Time { return tism.At(s.Clock()) }

func (s *Steward) wake() {
	select {
	case s.nudged <- struct{}{}:
	default:
	}
}

// Run works until ctx ends, and returns once all its work has.
func (s *Steward) Run(ctx context.Context) {
	var work sync.WaitGroup
	defer work.Wait()
	work.Go(func() { s.reviewCustodies(ctx) })
	ids, err := keeping.Duties(s.Store)
	if err != nil {
		s.Log.Error("cannot read which policies are to be passed on", "error", err)
	}
	s.Notice(ids...)
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for {
		for id, d := range s.due() {
			work.Go(func() { s.finish(id, s.try(ctx, id, d)) })
		}
		select {
		case <-ctx.Done():
			return
		case <-s.nudged:
		case <-ticker.C:
		}
	}
}

// due marks the duties to try now, and returns copies of them.
func (s *Steward) due() map[target.ID]duty {
	s.mu.Lock()
	defer s.mu.Unlock()
	due, now := map[target.ID]duty{}, s.Clock()
	for id, d := range s.duties {
		if s.busy < targetsAtOnce && !d.working && !d.next.After(now) {
			if d.renewed {
				d.handed = progress{}
			}
			d.working, d.renewed = true, false
			due[id] = *d
			s.busy++
		}
	}
	return due
}

func (s *Steward) finish(id target.ID, done bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, now := s.duties[id], s.Clock()
	d.working = false
	s.busy--
	switch {
	case d.renewed:
	case done:
		delete(s.duties, id)
	default:
		d.next = now.Add(min(max(now.Sub(d.since)/4, minRetry), maxRetry))
	}
	s.wake()
}

// try does what it can for a target, and reports whether nothing is left.
func (s *Steward) try(ctx context.Context, id target.ID, d duty) bool {
	t, err := s.Store.Target(id)
	if err != nil {
		return errors.Is(err, wire.NotFound)
	}
	// A keeper that is down must not delay the news for the correspondents.
	heralded := make(chan error, 1)
	go func() { heralded <- s.herald(ctx, t) }()
	err = errors.Join(s.relay(ctx, t, s.Clock().Sub(d.since)), s.Seal(ctx, id))
	if t.Leaving() {
		err = errors.Join(err, s.handOver(ctx, t, d.handed))
	}
	if err = errors.Join(err, <-heralded); err != nil && ctx.Err() == nil {
		s.Log.Debug("a policy is not yet carried out", "target", id, "error", err)
	}
	return err == nil
}
