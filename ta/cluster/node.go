package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/cluster/chain"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/cluster/roster"
	"example.org/ums/ta/cluster/view"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
)

// retryPause follows a failure that may pass.
const retryPause = 250 * time.Millisecond

// ErrLeft ends a node that the operator has taken out of its cluster.
var ErrLeft = errors.New("has left the cluster; delete its data directory, which is no longer kept up to date")

// Config is what a node needs. Only Prepare, Format and Log may be left out.
type Config struct {
	// Dir is the data directory.
	Dir  string
	Mesh *mesh.Mesh
	// Secret is the cluster's.
	Secret keys.Secret
	// Name is the node's cluster address, and Endpoints are where clients reach it.
	Name      string
	Endpoints []string
	// Version is that of the program, and Format that of the store, by default [store.Format].
	Version string
	Format  int
	// Shared names what a new node copies of Dir besides the store: files and directories
	// at its top, such as umsd.key and hosted.
	Shared []string
	// Prepare runs on the founder, while nothing has the store open and before any other
	// node copies it. It is called again until it succeeds.
	Prepare func(context.Context) error
	// Lead runs the agent until the term's context ends, and has closed every database
	// when it returns. An error while the term still holds ends the node.
	Lead func(*Term) error
	Log  *slog.Logger
}

// Node is one machine's part in a cluster. It is safe for concurrent use.
type Node struct {
	config Config
	log    *chain.Log
	since  time.Time
	ready  chan struct{}
	// stirred asks for a greeting now.
	stirred chan struct{}
	// fail ends Run with a cause.
	fail context.CancelCauseFunc

	noting sync.Mutex // held while the state is written
	mu     sync.Mutex // guards what follows
	// state is as things are, and noted as the disk has it.
	state, noted state
	role         wire.NodeRole
	trouble      string
	waitsFor     string
	// current is set once it has read to the end of the log.
	current bool
	roster  roster.Roster
	heard   map[string]roster.Heard
	// term is that of the leader, if one is known, and changed is closed when it changes.
	term    uint64
	changed chan struct{}
}

// Open reads a node's state. Nothing happens until Run.
func Open(config Config) (*Node, error) {
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	config.Format = cmp.Or(config.Format, store.Format)
	config.Shared = append([]string{roster.File}, config.Shared...)
	n := &Node{
		config: config, log: chain.New(config.Mesh, config.Secret), since: time.Now(), role: wire.Standby, heard: map[string]roster.Heard{},
		ready: make(chan struct{}), stirred: make(chan struct{}, 1), changed: make(chan struct{}),
	}
	err := tidy(config.Dir)
	if err != nil {
		return nil, err
	}
	if n.state, err = readState(config.Dir); err != nil {
		return nil, err
	}
	if n.noted = n.state; n.state.Stage == left {
		return nil, n.hasLeft()
	}
	if n.roster, err = roster.Read(config.Dir); err != nil {
		return nil, err
	}
	return n, n.checkFormat(n.state.Position.Format)
}

func (n *Node) hasLeft() error { return fmt.Errorf("the node %s %w", n.config.Name, ErrLeft) }

func (n *Node) checkFormat(format int) error {
	if format <= n.config.Format {
		return nil
	}
	return fmt.Errorf("the node %s is refused: %w: its store has format %d, and this umsd reads format %d; upgrade this node", n.config.Name, chain.ErrNewer, format, n.config.Format)
}

// Run follows and leads in turn. It returns nil once ctx has ended, having resigned if it
// led, and an error if this node cannot go on; see also [ErrLeft].
func (n *Node) Run(outer context.Context) error {
	ctx, fail := context.WithCancelCause(outer)
	n.fail = fail
	stop, err := n.config.Mesh.Hear(n.config.Mesh.Subject("greeting"), n.hear)
	if err != nil {
		return err
	}
	// A leader goes on greeting while it stops, or the others would cut its clients.
	greeting, hush := context.WithCancel(context.WithoutCancel(ctx))
	var beside sync.WaitGroup
	beside.Go(func() { n.greet(greeting) })
	beside.Go(func() { n.keepNoting(ctx) })
	fail(n.work(ctx))
	stop()
	hush()
	beside.Wait()
	if errors.Is(context.Cause(ctx), ErrLeft) {
		n.update(func() { n.state.Stage = left })
	}
	if err := n.note(); err != nil {
		n.config.Log.Error("cannot note this node's position", "error", err)
	}
	if outer.Err() != nil {
		return nil //nolint:nilerr // It was asked to stop.
	}
	return context.Cause(ctx)
}

func (n *Node) work(ctx context.Context) error {
	stage := n.snapshot().Stage
	if stage == founding {
		n.found(ctx)
	}
	for lacking := stage == empty; ctx.Err() == nil; {
		if lacking {
			n.fill(ctx)
		}
		writer, err := n.follow(ctx)
		if lacking = errors.Is(err, view.ErrAstray) || errors.Is(err, chain.ErrTrimmed); lacking {
			n.config.Log.Warn("this node must fill itself from another", "cause", err)
		} else if errors.Is(err, chain.ErrBroken) {
			return fmt.Errorf("the node %s stops, with its data as they were: %w; see docs/cluster.md", n.config.Name, err)
		} else if err != nil {
			return err
		} else if err := n.lead(ctx, writer); err != nil {
			return err
		}
	}
	return nil
}

// found gives JetStream what it must have before others copy this node.
func (n *Node) found(ctx context.Context) {
	for {
		limited, cancel := context.WithTimeout(ctx, 2*time.Second)
		err := n.log.Create(limited)
		if cancel(); err != nil {
			n.await(fmt.Sprintf("a new cluster needs %d nodes; add them with `umsd cluster join`, and start them", roster.Least))
			n.config.Log.Debug("cannot make the log yet", "error", err)
		} else if n.config.Prepare != nil {
			if err = n.config.Prepare(ctx); err != nil && ctx.Err() == nil {
				n.config.Log.Warn("cannot hand the large bodies to the cluster yet", "error", err)
			}
		}
		if err == nil {
			n.update(func() { n.state.Stage = holding })
			if err = n.note(); err == nil {
				return
			}
			n.setTrouble(err)
		}
		if !pause(ctx, retryPause) {
			return
		}
	}
}

// pause reports whether ctx has outlasted a time.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}

// Ready is closed once the node has first caught up with a leader, or leads.
func (n *Node) Ready() <-chan struct{} { return n.ready }

// Leader returns the number of the term that is under way, or zero if this node knows of
// none. The channel is closed when that changes. A term is known a moment before its
// agent serves.
func (n *Node) Leader() (term uint64, changed <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.term, n.changed
}

// Waiting returns why the node is not caught up with a leader, or else the empty string.
func (n *Node) Waiting() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.serves() {
		return ""
	}
	return cmp.Or(n.trouble, n.waitsFor, "this node is catching up")
}

// serves needs mu.
func (n *Node) serves() bool { return n.term != 0 && n.current && n.trouble == "" }

// Status lists the nodes, as this one sees them.
func (n *Node) Status() []wire.NodeStatus { return n.company().Status(n.config.Name) }

// await says what the node is waiting for, once.
func (n *Node) await(what string) {
	n.mu.Lock()
	was := n.waitsFor
	n.waitsFor = what
	n.mu.Unlock()
	if what != was && what != "" {
		n.config.Log.Info("waiting", "because", what)
	}
}

// setTrouble tells the operator and the other nodes of a fault of this machine, or of its end.
func (n *Node) setTrouble(err error) {
	var now, was string
	if err != nil {
		now = err.Error()
	}
	n.update(func() { was, n.trouble = n.trouble, now })
	if now != was && now != "" {
		n.config.Log.Error("this node cannot keep its copy up to date", "error", err)
	}
}

func (n *Node) snapshot() state {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.state
}

// keepNoting bounds what a crash makes the node apply again.
func (n *Node) keepNoting(ctx context.Context) {
	for failing := false; pause(ctx, 2*time.Second); {
		err := n.note()
		if err != nil && !failing {
			n.config.Log.Error("cannot note this node's position", "error", err)
		}
		failing = err != nil
	}
}

func (n *Node) note() error {
	n.noting.Lock()
	defer n.noting.Unlock()
	now := n.snapshot()
	if now == n.noted {
		return nil
	}
	if err := now.write(n.config.Dir); err != nil {
		return err
	}
	n.update(func() { n.noted = now })
	return nil
}
