package front

import (
	"context"
	"errors"
	"maps"
	"net"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/cluster/conduit"
	"example.org/ums/ta/cluster/tie"
	"example.org/ums/ta/wire/link"
)

var errFailed = errors.New("the cluster's leader has a fault; its operator will find the cause in its log")

// Term is a time for which this node leads, and what serves clients in it.
type Term struct {
	Number uint64
	// Hold returns nil while nobody else can have taken over.
	Hold func(context.Context) error
	// Admit and Handle are as in a [bus.Config].
	Admit  func(lane link.Lane, key keys.Public) bool
	Handle func(ctx context.Context, r bus.Request) []byte
	// Receive takes over the client of a gateway, from any node.
	Receive func(client net.Conn, by conduit.Door)
}

// Stage is the fronts of all nodes as the leader's agent knows them. It is safe for
// concurrent use.
type Stage struct {
	front *Front
	term  Term
	life  context.Context
	end   context.CancelFunc
	calls sync.WaitGroup // of Admit and Handle

	mu        sync.Mutex // guards followers, and orders each call before the wait for them
	followers map[*follower]bool
}

// Lead serves the clients of all nodes until ctx ends or the stage is closed.
func (f *Front) Lead(ctx context.Context, term Term) (*Stage, error) {
	s := &Stage{front: f, term: term, followers: map[*follower]bool{}}
	s.life, s.end = context.WithCancel(ctx)
	f.stage.Store(s)
	requests, connections := f.subjects(term.Number)
	err := conduit.Listen(s.life, f.config.Mesh, connections, term.Receive)
	if err == nil {
		err = tie.Listen(s.life, f.config.Mesh, requests, s.attend)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Address is that of this node.
func (s *Stage) Address() string { return s.front.Address() }

// Wake is [bus.Server.Wake] on each node where the key has logged in.
func (s *Stage) Wake(key keys.Public) {
	s.front.bus.Wake(key)
	for _, f := range s.all() {
		f.wake(key)
	}
}

// Kick is [bus.Server.Kick] on every node. It does not wait for the others.
func (s *Stage) Kick(key keys.Public) {
	s.front.bus.Kick(key)
	for _, f := range s.all() {
		f.kick(key)
	}
}

// Connections counts the clients of this node.
func (s *Stage) Connections() int { return s.front.Connections() }

// Elsewhere counts the clients of the other nodes that answer within two seconds.
func (s *Stage) Elsewhere() int {
	ctx, cancel := context.WithTimeout(s.life, 2*time.Second)
	defer cancel()
	var total atomic.Int64
	var asking sync.WaitGroup
	for _, f := range s.all() {
		asking.Go(func() {
			a, _ := f.ask(ctx, question{}) // A node that is away has none.
			total.Add(int64(a.Connections))
		})
	}
	asking.Wait()
	return int(total.Load())
}

// Close has all nodes cut their clients, and waits for the calls of Admit and Handle.
func (s *Stage) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.calls.Wait()
}

func (s *Stage) all() []*follower {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.followers))
}

// vouch runs a call, and returns nil if its result may leave this node: the term has
// outlasted it, so it was neither cut short nor drawn from a stale store.
func (s *Stage) vouch(ctx context.Context, call func()) (err error) {
	s.mu.Lock()
	open := s.life.Err() == nil
	if open {
		s.calls.Add(1)
	}
	s.mu.Unlock()
	if !open {
		return errDeposed
	}
	defer s.calls.Done()
	defer func() {
		if cause := recover(); cause != nil {
			s.front.config.Log.Error("a handler panicked", "panic", cause, "stack", string(debug.Stack()))
			err = errFailed
		}
	}()
	if call(); s.term.Hold(ctx) != nil || ctx.Err() != nil {
		return errDeposed
	}
	return nil
}

// local is the leader on its own node. The calls of followers go through one too.
type local struct {
	*Stage
	ctx context.Context // within the stage's life
}

// direct returns a way in that also ends with ctx.
func (s *Stage) direct(ctx context.Context) local {
	both, end := context.WithCancel(s.life)
	context.AfterFunc(ctx, end)
	return local{s, both}
}

func (l local) context() context.Context { return l.ctx }

func (l local) admit(lane link.Lane, key keys.Public) (admitted bool, err error) {
	err = l.vouch(l.ctx, func() { admitted = l.term.Admit(lane, key) })
	return admitted && err == nil, err
}

func (l local) handle(r bus.Request) (reply []byte, err error) {
	if err := l.vouch(l.ctx, func() { reply = l.term.Handle(l.ctx, r) }); err != nil {
		return nil, err
	} else if len(reply) > link.MaxPayload {
		l.front.config.Log.Error("a reply is too large to send", "lane", r.Lane, "op", r.Op, "bytes", len(reply))
		return nil, errFailed
	}
	return reply, nil
}

func (l local) carry(client net.Conn, by conduit.Door, _ func()) error {
	l.term.Receive(client, by)
	return nil
}
