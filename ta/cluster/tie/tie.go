// Package tie joins two nodes by a line on which messages arrive once and in
// order, for as long as it lasts. One node calls [Listen], and others [Dial].
//
// Core NATS keeps order and may drop. So messages are numbered, a gap proves a
// loss, and nothing is sent twice unless the other end asks for it.
package tie

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"example.org/ums/internal/codec"
	"example.org/ums/ta/cluster/mesh"
)

const (
	// beat is the pause between signs of life. Silence is counted in beats, so an
	// end that was itself held up does not blame the other.
	beat      = 250 * time.Millisecond
	maxSilent = 20
	// window bounds the bytes that the other end has yet to confirm, a message
	// counting for overhead more than its size.
	window   = 8 << 20
	overhead = 512

	dialPatience = 2 * time.Second
)

// ErrEnded says that a tie carries no more. Its last messages may have been lost.
var ErrEnded = errors.New("the connection between two nodes has ended")

// frame is what goes over NATS.
type frame struct {
	// Sent is the number of the message in Body, or else of the last one sent.
	Sent uint64 `cbor:"1,keyasint"`
	Body []byte `cbor:"2,keyasint,omitempty"`
	// Had is how many messages the sender has had. Again asks for all after those.
	Had   uint64 `cbor:"3,keyasint"`
	Again bool   `cbor:"4,keyasint,omitempty"`
	End   bool   `cbor:"5,keyasint,omitempty"`
}

// Mesh is what a tie needs of a [mesh.Mesh].
type Mesh interface {
	Call(ctx context.Context, subject string, body []byte) ([]byte, error)
	Serve(subject string, answer func(body []byte) []byte) (stop func(), err error)
	Tell(subject string, body []byte) error
	Hear(subject string, hear func(body []byte)) (stop func(), err error)
}

var _ Mesh = (*mesh.Mesh)(nil)

// Tie is one end. It is safe for concurrent use.
type Tie struct {
	mesh     Mesh
	to       string
	room     *semaphore.Weighted
	arrivals chan []byte
	life     context.Context
	end      context.CancelFunc

	mu          sync.Mutex // guards all below, and keeps frames in order
	unconfirmed [][]byte   // the last of those sent
	sent, had   uint64
	owed        int64 // the weight of what has come since the last frame went
	asked       bool  // Again has been said in this beat
	silent      int
}

// Listen gives accept each tie that is dialled at a subject, in a goroutine of its
// own. They all end with ctx.
func Listen(ctx context.Context, m Mesh, subject string, accept func(*Tie)) error {
	stop, err := m.Serve(subject, func([]byte) []byte {
		name := subject + "." + rand.Text()
		t, err := open(ctx, m, name+".up", name+".down")
		if err != nil {
			return nil
		}
		go accept(t)
		return []byte(name)
	})
	if err == nil {
		context.AfterFunc(ctx, stop)
	}
	return err
}

// Dial returns a tie that ends with ctx. It fails at once if nobody listens.
func Dial(ctx context.Context, m Mesh, subject string) (*Tie, error) {
	limited, cancel := context.WithTimeout(ctx, dialPatience)
	defer cancel()
	name, err := m.Call(limited, subject, nil)
	if err != nil {
		return nil, err
	} else if len(name) == 0 {
		return nil, ErrEnded
	}
	return open(ctx, m, string(name)+".down", string(name)+".up")
}

func open(ctx context.Context, m Mesh, from, to string) (*Tie, error) {
	if ctx.Err() != nil {
		return nil, ErrEnded
	}
	t := &Tie{mesh: m, to: to, room: semaphore.NewWeighted(window), arrivals: make(chan []byte)}
	t.life, t.end = context.WithCancel(ctx)
	stop, err := m.Hear(from, t.hear)
	if err != nil {
		t.end()
		return nil, err
	}
	go func() {
		defer stop()
		t.pulse()
	}()
	return t, nil
}

// Context ends with the tie: when either end closes it, or one has heard nothing of
// the other for five seconds.
func (t *Tie) Context() context.Context { return t.life }

// Close ends the tie. It may be called again.
func (t *Tie) Close() { t.end() }

// Send keeps a message, which must not be empty. It waits while the other end is far behind.
func (t *Tie) Send(message []byte) error {
	if t.room.Acquire(t.life, weight(message)) != nil {
		return ErrEnded
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sent++
	t.unconfirmed = append(t.unconfirmed, message)
	t.tell(frame{Sent: t.sent, Body: message})
	return nil
}

// Messages yields what the other end sends, until the tie ends. Its one reader must
// not wait for anything, and so must not Send.
func (t *Tie) Messages() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			select {
			case message := <-t.arrivals:
				if !yield(message) {
					return
				}
			case <-t.life.Done():
				return
			}
		}
	}
}

func weight(message []byte) int64 { return int64(len(message) + overhead) }

// tell is called with the mutex held.
func (t *Tie) tell(f frame) {
	f.Had, t.owed = t.had, 0
	_ = t.mesh.Tell(t.to, codec.Encode(f)) // as if lost on the way
}

func (t *Tie) pulse() {
	for ticks := time.Tick(beat); ; {
		select {
		case <-ticks:
		case <-t.life.Done():
		}
		t.mu.Lock()
		t.silent++
		t.asked = false
		over := t.silent > maxSilent || t.life.Err() != nil
		t.tell(frame{Sent: t.sent, End: over})
		t.mu.Unlock()
		if over {
			t.end()
			return
		}
	}
}

func (t *Tie) hear(body []byte) {
	var f frame
	if codec.DecodeLoose(body, &f) != nil || f.End {
		t.end()
	} else if t.take(f) {
		select {
		case t.arrivals <- f.Body:
		case <-t.life.Done():
		}
	}
}

// take reports whether a frame has the next message.
func (t *Tie) take(f frame) (next bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.silent = 0
	for len(t.unconfirmed) > 0 && t.firstUnconfirmed() <= f.Had {
		t.room.Release(weight(t.unconfirmed[0]))
		t.unconfirmed[0], t.unconfirmed = nil, t.unconfirmed[1:]
	}
	if f.Again {
		for i, message := range t.unconfirmed {
			t.tell(frame{Sent: t.firstUnconfirmed() + uint64(i), Body: message})
		}
	}
	switch next = f.Sent == t.had+1 && len(f.Body) > 0; {
	case next:
		t.had++
		if t.owed += weight(f.Body); t.owed > window/8 {
			t.tell(frame{Sent: t.sent})
		}
	case f.Sent > t.had && !t.asked:
		t.asked = true
		t.tell(frame{Sent: t.sent, Again: true})
	}
	return next
}

func (t *Tie) firstUnconfirmed() uint64 { return t.sent + 1 - uint64(len(t.unconfirmed)) }
