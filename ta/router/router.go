// Package router carries events, queries and relayed bytes between an agent's devices
// and its neighbours in the tree.
//
// Package tree keeps the links, package table decides what goes where, and package
// trail knows the ways back. A [Router] joins them, holds the devices' sessions, and
// meters everyone. It writes nothing to disk: all that it knows is leased, and is told
// to it again after a restart. What must last belongs to its [Keeper].
package router

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/router/table"
	"example.org/ums/ta/router/trail"
	"example.org/ums/ta/router/tree"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
)

// Config is what a router needs. It only reads the store.
type Config struct {
	Store *store.Store
	Peers *peers.Pool
	// Tree is run by the router.
	Tree *tree.Tree
	// Secret seals the slots of trails, which outlive a restart if it does.
	Secret keys.Secret
	Clock  func() time.Time
	Log    *slog.Logger
}

// Seat is a session, or something lasting that stands for an account.
type Seat = trail.Seat

// Party is who makes a request: a device of an Account, or another Agent.
type Party struct {
	Account keys.Name
	Agent   keys.Domain
}

// face is what the table calls a neighbour or a client. One field is set.
type face struct {
	neighbour *neighbour
	client    *client
}

// Router is safe for concurrent use.
type Router struct {
	config Config
	marker trail.Marker
	ctx    context.Context // ends all of work
	work   sync.WaitGroup
	meters meters
	keeper Keeper // set before any use
	asked  chan asking

	mu         sync.Mutex // guards what follows, and all clients and neighbours
	table      *table.Table[face]
	neighbours map[keys.Domain]*neighbour
	sessions   map[Seat]*session
	stands     map[Seat]*client
	usage      map[keys.Name]usage
	postponed  []asking // for the keeper, at the next tick
	buffered   int      // the weight of all that waits for sessions
}

// New returns a router that works, once started, until ctx ends.
func New(ctx context.Context, config Config) *Router {
	return &Router{
		config: config, marker: trail.NewMarker(config.Secret), ctx: ctx,
		keeper: nobody{}, asked: make(chan asking, maxAsked),
		table:      table.New[face](table.Standard),
		neighbours: map[keys.Domain]*neighbour{},
		sessions:   map[Seat]*session{},
		stands:     map[Seat]*client{},
		usage:      map[keys.Name]usage{},
	}
}

// Start joins the tree, and starts the clock of leases and the calls to the keeper.
func (r *Router) Start() {
	r.work.Go(func() { r.config.Tree.Run(links{r}) })
	r.work.Go(r.keepTime)
	for range keeperCalls {
		r.work.Go(r.askKeeper)
	}
}

// Wait returns once the router, whose context has ended, has stopped.
func (r *Router) Wait() { r.work.Wait() }

func (r *Router) keepTime() {
	ticker := time.NewTicker(table.TickEvery)
	defer ticker.Stop()
	for {
		select {
		case <-r.ctx.Done():
			return
		case <-ticker.C:
			r.tick()
		}
	}
}

func (r *Router) tick() {
	r.lock()
	defer r.unlock()
	r.table.Tick()
	r.tendSessions()
	r.askAgain()
}

func (r *Router) lock() { r.mu.Lock() }

// unlock first hands out all that the table has decided, so that every face is given
// its frames in the order of the decisions. Nothing in that blocks.
func (r *Router) unlock() {
	defer r.mu.Unlock()
	for _, out := range r.table.Flush() {
		if n := out.To.neighbour; n != nil {
			r.send(n, out.Frame)
		} else {
			out.To.client.hear(out.Frame)
		}
	}
}

// Emit serves [wire.Emit].
func (r *Router) Emit(ctx context.Context, by Party, p wire.Publication) (wire.Nothing, error) {
	if err := p.Attrs.Check(); err != nil {
		return wire.Nothing{}, wire.Invalid.Wrap(err)
	}
	if err := r.meters.of(by).events.take(ctx, eventCost(&p)); err != nil {
		return wire.Nothing{}, err
	}
	r.config.Tree.Pace(ctx)
	r.lock()
	defer r.unlock()
	return wire.Nothing{}, r.table.Publish(p)
}

// beacon wakes all who wait for a change of what the router's mutex guards.
type beacon struct{ lit chan struct{} }

func (b *beacon) wait() <-chan struct{} {
	if b.lit == nil {
		b.lit = make(chan struct{})
	}
	return b.lit
}

func (b *beacon) signal() {
	if b.lit != nil {
		close(b.lit)
		b.lit = nil
	}
}

// await asks done, under the mutex, at first and after each signal, until it says yes
// or ctx or the router ends.
func (r *Router) await(ctx context.Context, b *beacon, done func() bool) bool {
	for {
		r.mu.Lock()
		over, changed := done(), b.wait()
		r.mu.Unlock()
		if over {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		case <-r.ctx.Done():
			return false
		}
	}
}
