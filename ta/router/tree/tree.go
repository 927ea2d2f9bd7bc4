// Package tree joins target agents into a tree, over their peer links, and gives
// each a stream of frames to and from every neighbour.
//
// Make a [Tree] with [New], route the peer operations to it, and call [Tree.Run]
// with a [Handler]. No loop is ever closed, even for a moment, and a frame
// names no agent. Nothing is kept on disk: to the other
// end, a restart is a link that goes down and another that comes up.
package tree

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// The bounds on an agent's place in the tree.
const (
	MaxParents  = wire.MaxParents
	MaxChildren = 256
)

// Handler hears of links and what comes over them. For one neighbour the calls
// come one at a time: Up, its frames in order and once each, Down, and perhaps Up
// again. Calls for different neighbours may overlap. All may use the [Tree].
type Handler interface {
	Up(neighbour keys.Domain)
	// Frame may keep the frame. While it blocks, the neighbour's frames queue up.
	Frame(neighbour keys.Domain, frame []byte)
	// Down says that frames not yet handled, either way, are lost.
	Down(neighbour keys.Domain)
}

// Config is what a tree needs.
type Config struct {
	Domain keys.Domain
	// Parents are tried in order. With none, the agent is a root.
	Parents []keys.Domain
	Peers   Peers
	Log     *slog.Logger
	// Escort, if set, runs beside each link, until its context ends with the link.
	Escort func(ctx context.Context, neighbour keys.Domain)
}

// Tree is one agent's part of the tree. It is safe for concurrent use.
type Tree struct {
	config  Config
	ctx     context.Context // ends every link
	handler Handler         // set before running is closed
	running chan struct{}
	nudge   signal         // has the parents tried at once
	work    sync.WaitGroup // the goroutines of links

	mu sync.Mutex // guards what follows, and is taken before a link's
	// links has each neighbour's latest link, until the handler has heard its Down.
	links map[keys.Domain]*link
	// told has the links between their Up and their Down.
	told    map[keys.Domain]*link
	manners map[keys.Domain]*manners
	parent  *link
	depth   int // under parent, if that is alive
	suit    *suit
	passed  map[keys.Domain]string // why each parent last failed
}

// New returns a tree that works until ctx ends.
func New(ctx context.Context, config Config) *Tree {
	return &Tree{
		config: config, ctx: ctx, running: make(chan struct{}), nudge: newSignal(),
		links: map[keys.Domain]*link{}, told: map[keys.Domain]*link{}, passed: map[keys.Domain]string{},
		manners: map[keys.Domain]*manners{},
	}
}

// Run keeps the agent at the best parent that will have it. It returns when the
// tree's context has ended and the handler has heard the last Down.
func (t *Tree) Run(handler Handler) {
	t.handler = handler
	close(t.running)
	t.seekParents()
	t.mu.Lock() // A link that is being opened is counted by now, or never will be.
	clear(t.passed)
	t.mu.Unlock()
	t.work.Wait()
}

// Send queues a frame of up to [MaxFrame] bytes, and keeps it. It never blocks,
// and reports false if the neighbour is not up. A neighbour that falls too far
// behind loses its link, so no frame goes missing without a Down.
func (t *Tree) Send(neighbour keys.Domain, frame []byte) bool {
	t.mu.Lock()
	l := t.told[neighbour]
	t.mu.Unlock()
	return l != nil && l.send(frame)
}

// Pace waits while a neighbour is behind, for a second at most. Call it, with no
// lock held, before taking in something that makes frames. The tree paces what
// comes from neighbours itself.
func (t *Tree) Pace(ctx context.Context) { t.pace(ctx, nil) }

// pace leaves out the link that the frames came by, or its two ends could wait
// for each other.
func (t *Tree) pace(ctx context.Context, except *link) {
	ctx, cancel := context.WithTimeout(ctx, holdUp)
	defer cancel()
	t.mu.Lock()
	links := slices.Collect(maps.Values(t.told))
	t.mu.Unlock()
	for _, l := range links {
		if l != except {
			l.awaitRoom(ctx)
		}
	}
}

// IsNeighbour reports whether a domain's agent is the parent or a child.
func (t *Tree) IsNeighbour(domain keys.Domain) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.links[domain].alive() || t.suit.isPressedAt(domain)
}

// Position describes the links whose Up the handler has dealt with.
func (t *Tree) Position() (p wire.Position) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, domain := range slices.Sorted(maps.Keys(t.told)) {
		switch l := t.told[domain]; {
		case !l.alive() || !l.greeted.Load():
		case l.direction == towardsParent:
			p.Parent = domain
		default:
			p.Children = append(p.Children, domain)
		}
	}
	for _, domain := range t.config.Parents {
		if domain == p.Parent {
			break
		}
		if reason := t.passed[domain]; reason != "" {
			p.Passed = append(p.Passed, wire.PassedParent{Domain: domain, Reason: reason})
		}
	}
	return p
}

// Added tells the tree that the operator has given a peer link.
func (t *Tree) Added() { t.nudge.raise() }

// Alive tells the tree that a domain's agent is up, which may be a parent that it waits for.
func (t *Tree) Alive(domain keys.Domain) {
	if slices.Contains(t.config.Parents, domain) && !t.IsNeighbour(domain) {
		t.nudge.raise()
	}
}

// Shunned ends the link to a peer that is blocked or removed, or that has broken the
// rules. It can join afresh for as long as it has a peer link.
func (t *Tree) Shunned(domain keys.Domain) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l := t.links[domain]; l != nil {
		l.end(errShunned)
	}
}

// signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
