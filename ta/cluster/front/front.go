// Package front lets every node of a cluster serve clients, on behalf of whichever
// node leads. Each keeps a [Front] open for its whole life, and the leader adds a
// [Stage] for its term.
//
// A client belongs to one term, by one connection between two nodes that loses
// nothing. When either ends, the client is cut off. So it has had every wake and
// kick that was meant for it, and the agent that it meets next knows that it is there.
package front

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/cluster/conduit"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

const (
	// DefaultPatience is as long as most elections take, and less than a client
	// gives a login.
	DefaultPatience = 8 * time.Second
	// hopeless is how many times the patience must pass without a leader before
	// nobody is kept waiting for one.
	hopeless = 3
	// redial is the pause while a new leader opens its store.
	redial = 20 * time.Millisecond
)

// Why there is nobody to serve a client.
var (
	ErrNoLeader = errors.New("the cluster has no leader; most of its nodes must be running and reach each other")
	ErrCutOff   = errors.New("this node is cut off from the others of its cluster")
	errStopping = errors.New("this node is stopping")
	errDeposed  = errors.New("the cluster's leader changed before it had answered, so the request may or may not have been carried out")
)

// Config is what a front needs. Local, Ports, Patience and Log may be left out.
type Config struct {
	Mesh *mesh.Mesh
	// Name is the node's.
	Name   string
	Listen string
	// Signer is the agent's, and Operator the key that needs no leader to log in.
	Signer   keys.Signer
	Operator keys.Public
	// Leader returns the current term, or 0, and a channel that closes when that changes.
	Leader func() (term uint64, changed <-chan struct{})
	// Local sees the operator's requests first, and answers those that are for the node itself.
	Local func(ctx context.Context, r bus.Request) (reply []byte, answered bool)
	// Ports has the addresses of the node's gateways by name, for others to know.
	Ports map[string]string
	// Patience is how long a client waits for a leader.
	Patience time.Duration
	Log      *slog.Logger
}

// Front is where clients reach one node. It is safe for concurrent use.
type Front struct {
	config  Config
	bus     *bus.Server
	company company
	stage   atomic.Pointer[Stage] // the last that this node has opened
	// stranded is set while it is alone, and its own lease is in doubt.
	stranded atomic.Bool

	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	mu      sync.Mutex // guards what follows
	leader  leader     // nil while there is none
	since   time.Time
	changed chan struct{}
}

// leader is the way to the agent of one term. Its calls fail once its context has ended.
type leader interface {
	context() context.Context
	admit(lane link.Lane, key keys.Public) (bool, error)
	handle(r bus.Request) ([]byte, error)
	carry(client net.Conn, by conduit.Door, carried func()) error
}

// Open starts to listen. It does not wait for a leader.
func Open(c Config) (*Front, error) {
	c.Patience, c.Log = cmp.Or(c.Patience, DefaultPatience), cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	f := &Front{config: c, since: time.Now(), changed: make(chan struct{})}
	f.life, f.end = context.WithCancel(context.Background())
	listening := make(chan struct{})
	defer close(listening)
	var err error
	f.bus, err = bus.Start(bus.Config{
		Listen: c.Listen, Signer: c.Signer, Handle: f.handle, Log: c.Log,
		Admit: func(lane link.Lane, key keys.Public) bool {
			<-listening
			return f.admit(lane, key)
		},
	})
	if err != nil {
		f.end()
		return nil, err
	}
	deafen, err := c.Mesh.Hear(c.Mesh.Subject("fronts"), f.hear)
	if err != nil {
		f.end()
		go f.bus.Close()
		return nil, err
	}
	f.work.Go(func() {
		defer deafen()
		f.keepCompany()
	})
	f.work.Go(f.follow)
	return f, nil
}

// Address returns the HOST:PORT at which clients reach this node.
func (f *Front) Address() string { return f.bus.Address() }

// Connections counts the clients that are logged in at this node.
func (f *Front) Connections() int { return f.bus.Connections() }

// Close cuts every client.
func (f *Front) Close() {
	f.end()
	f.bus.Close()
	f.work.Wait()
}

// Trouble returns why a client would not be served now, if it would not.
func (f *Front) Trouble() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.leader != nil && f.leader.context().Err() == nil && !f.isStranded():
		return nil
	case f.company.alone():
		return ErrCutOff
	}
	return ErrNoLeader
}

// Await returns nil as soon as clients can be served, and an error once a client
// would be told to try later.
func (f *Front) Await(ctx context.Context) error {
	_, err := f.await(ctx)
	return err
}

func (f *Front) await(ctx context.Context) (leader, error) {
	for began := time.Now(); ; {
		f.mu.Lock()
		l, since, changed := f.leader, f.since, f.changed
		f.mu.Unlock()
		switch {
		case l != nil && l.context().Err() == nil && !f.isStranded():
			return l, nil
		case f.company.alone():
			return nil, ErrCutOff
		case time.Since(began) > f.config.Patience, l == nil && time.Since(since) > hopeless*f.config.Patience:
			return nil, ErrNoLeader
		}
		select {
		case <-changed:
		case <-time.After(greetEvery):
		case <-ctx.Done():
			return nil, errStopping
		case <-f.life.Done():
			return nil, errStopping
		}
	}
}

// Carry hands the client of a gateway to the leader, which it waits for like Await.
// If that is on another node, it calls carried, and returns when the connection has
// ended. After an error the client is still the caller's.
func (f *Front) Carry(ctx context.Context, client net.Conn, by conduit.Door, carried func()) error {
	for {
		// A leader that has just died is still known as one, and its successor gets the client.
		if l, err := f.await(ctx); err != nil || l.carry(client, by, carried) == nil {
			return err
		}
	}
}

func (f *Front) admit(lane link.Lane, key keys.Public) bool {
	if lane == link.Operator {
		return key == f.config.Operator
	}
	// A leader that has just died is still known as one, and its successor gets the login.
	for l, err := f.await(f.life); err == nil; l, err = f.await(f.life) {
		if admitted, err := l.admit(lane, key); err == nil {
			return admitted
		} else if l.context().Err() == nil {
			break
		}
	}
	f.bus.Kick(key) // A refusal would say that the key is revoked.
	return false
}

func (f *Front) handle(ctx context.Context, r bus.Request) (reply []byte) {
	if r.Lane == link.Operator && f.config.Local != nil {
		if reply, answered := f.config.Local(ctx, r); answered {
			return reply
		}
	}
	l, err := f.await(ctx)
	if err == nil {
		reply, err = l.handle(r)
	}
	if err != nil {
		return codec.Encode(wire.Reply[wire.Nothing]{Error: wire.Unavailable.Errorf("%v; try again later", err)})
	}
	return reply
}

// follow keeps a way open to the leader of each term.
func (f *Front) follow() {
	for f.life.Err() == nil {
		term, changed := f.config.Leader()
		ctx, over := context.WithCancel(f.life)
		var serving sync.WaitGroup
		if term != 0 {
			serving.Go(func() { f.serve(ctx, term) })
		}
		for now := term; now == term && ctx.Err() == nil; now, changed = f.config.Leader() {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
		over()
		serving.Wait()
	}
}

func (f *Front) serve(ctx context.Context, term uint64) {
	for ctx.Err() == nil {
		if l := f.reach(ctx, term); l != nil {
			f.lead(l)
			<-l.context().Done()
			f.cutClients()
			f.lead(nil)
		}
		select {
		case <-time.After(redial):
		case <-ctx.Done():
		}
	}
}

// cutClients spares the operator, who may be waiting to hear how this very change has gone.
func (f *Front) cutClients() { f.bus.KickLanes(link.Guest, link.Device, link.Peer) }

// reach returns nil if the leader does not answer yet.
func (f *Front) reach(ctx context.Context, term uint64) leader {
	s := f.stage.Load()
	if s == nil || s.term.Number != term {
		return f.dial(ctx, term)
	} else if s.life.Err() != nil {
		return nil
	}
	return s.direct(ctx)
}

func (f *Front) lead(l leader) {
	f.mu.Lock()
	defer f.mu.Unlock()
	close(f.changed)
	f.leader, f.since, f.changed = l, time.Now(), make(chan struct{})
}

// subjects are those at which the leader of a term takes requests, and connections.
func (f *Front) subjects(term uint64) (requests, connections string) {
	number := strconv.FormatUint(term, 10)
	return f.config.Mesh.Subject("front", number), f.config.Mesh.Subject("conduit", number)
}
