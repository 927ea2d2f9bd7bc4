package tree_test

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/router/tree"
	"example.org/ums/ta/wire"
)

// network joins trees in memory, for a test under synctest. Every request takes a while.
type network struct {
	t *testing.T

	mu     sync.Mutex // guards what follows, and each node's record
	random *rand.Rand
	nodes  map[keys.Domain]*node
	// lossy loses every third reply of each caller.
	lossy bool
	// silent neither hears nor is heard.
	silent keys.Domain
}

func newNetwork(t *testing.T, seed uint64) *network {
	return &network{t: t, random: rand.New(rand.NewPCG(seed, 0)), nodes: map[keys.Domain]*node{}}
}

// node is a tree, its peers and its handler.
type node struct {
	*tree.Tree
	net     *network
	domain  keys.Domain
	stop    func()
	stalled chan struct{} // holds up its frames, if set

	replies int
	up      map[keys.Domain]bool
	downs   int
	frames  []string
}

func (n *network) start(domain keys.Domain, parents ...keys.Domain) *node {
	ctx, cancel := context.WithCancel(context.Background())
	d := &node{net: n, domain: domain, up: map[keys.Domain]bool{}}
	d.Tree = tree.New(ctx, tree.Config{Domain: domain, Parents: parents, Peers: d, Log: slog.New(slog.DiscardHandler)})
	var running sync.WaitGroup
	d.stop = sync.OnceFunc(func() {
		n.with(func() { delete(n.nodes, domain) })
		cancel()
		running.Wait()
	})
	n.t.Cleanup(d.stop)
	n.with(func() { n.nodes[domain] = d })
	running.Go(func() { d.Run(d) })
	return d
}

func (n *network) with(f func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f()
}

func (d *node) Up(neighbour keys.Domain) {
	d.net.with(func() {
		if d.up[neighbour] {
			d.net.t.Errorf("%s hears twice that %s is up", d.domain, neighbour)
		}
		d.up[neighbour] = true
	})
}

func (d *node) Down(neighbour keys.Domain) {
	d.net.with(func() { d.up[neighbour], d.downs = false, d.downs+1 })
}

func (d *node) Frame(neighbour keys.Domain, frame []byte) {
	var stalled chan struct{}
	d.net.with(func() {
		if !d.up[neighbour] {
			d.net.t.Errorf("%s gets a frame from %s, which is down", d.domain, neighbour)
		}
		d.frames, stalled = append(d.frames, string(frame[:min(len(frame), 20)])), d.stalled
	})
	if stalled != nil {
		<-stalled
	}
}

func (d *node) record() (frames []string, downs int) {
	d.net.with(func() { frames, downs = slices.Clone(d.frames), d.downs })
	return frames, downs
}

func (d *node) Linked(keys.Domain) (bool, error) { return true, nil }
func (d *node) Forget(keys.Domain)               {}

func (d *node) Connect(_ context.Context, to keys.Domain) (wire.Caller, error) {
	return line{d, to}, nil
}

type line struct {
	from *node
	to   keys.Domain
}

var errLost = errors.New("no reply")

func (l line) Request(ctx context.Context, op string, body []byte) (reply []byte, _ error) {
	l.travel(ctx)
	var to *node
	var lost, silent bool
	l.from.net.with(func() {
		l.from.replies++
		to, lost = l.from.net.nodes[l.to], l.from.net.lossy && l.from.replies%3 == 0
		silent = l.from.net.silent == l.to || l.from.net.silent == l.from.domain
	})
	switch {
	case silent:
		<-ctx.Done()
		return nil, ctx.Err()
	case to == nil:
		return nil, errLost
	case op == wire.Climb.Name:
		reply = serve(ctx, l.from.domain, body, to.Climb)
	case op == wire.Graft.Name:
		reply = serve(ctx, l.from.domain, body, to.Graft)
	default:
		reply = serve(ctx, l.from.domain, body, to.Carry)
	}
	if l.travel(ctx); lost {
		return nil, errLost
	}
	return reply, ctx.Err()
}

func (l line) travel(ctx context.Context) {
	var delay time.Duration
	l.from.net.with(func() { delay = time.Duration(1+l.from.net.random.IntN(20)) * time.Millisecond })
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
}

func serve[Q, R any](ctx context.Context, from keys.Domain, body []byte, handle func(context.Context, keys.Domain, Q) (R, error)) []byte {
	var request Q
	var value R
	err := codec.Decode(body, &request)
	if err == nil {
		value, err = handle(ctx, from, request)
	}
	if err != nil {
		return codec.Encode(wire.Reply[R]{Error: wire.AsError(err)})
	}
	return codec.Encode(wire.Reply[R]{Value: &value})
}
