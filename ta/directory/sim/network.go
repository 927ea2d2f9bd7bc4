package sim

import (
	"context"
	"errors"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/ta/directory"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// The network and the disks.
const (
	minDelay, maxDelay = 2 * time.Millisecond, 40 * time.Millisecond
	// One message in slowOneIn takes up to maxSlow, which is longer than a get lingers.
	slowOneIn, maxSlow = 50, 2 * time.Second
	// One in lostOneIn is lost, which its caller learns after up to maxTimeout.
	lostOneIn, maxTimeout = 200, 30 * time.Second
	// An owner turns away one put or read in busyOneIn. So many puts are on no more disks
	// than their quorum, and many gets hear no more than theirs.
	busyOneIn = 8
	maxWrite  = 10 * time.Millisecond
)

var (
	errLost = errors.New("no reply")
	errBusy = errors.New("the server is busy")
	errDown = errors.New("the server is down")
)

// line is the way from one node to a member.
type line struct {
	*world
	from *life
	to   *host
}

// travel carries one message, and reports whether it arrives.
func (l line) travel() bool {
	l.result.Messages++
	switch {
	case l.random.IntN(lostOneIn) == 0:
		l.sleep(l.between(0, maxTimeout))
		return false
	case l.random.IntN(slowOneIn) == 0:
		l.sleep(l.between(0, maxSlow))
	default:
		l.sleep(l.between(minDelay, maxDelay))
	}
	return true
}

type operation[Q, R any] func(directory.Peer, context.Context, Q) (R, error)

func unlessBusy[Q, R any](l line, op operation[Q, R]) operation[Q, R] {
	if l.random.IntN(busyOneIn) == 0 {
		return func(directory.Peer, context.Context, Q) (zero R, _ error) { return zero, errBusy }
	}
	return op
}

// call runs a request's handler in the caller's task, between the two messages.
func call[Q, R any](ctx context.Context, l line, op operation[Q, R], q Q) (zero R, _ error) {
	if l.from.dead {
		return zero, errDown
	}
	if !l.travel() {
		return zero, errLost
	}
	callee := l.to.life
	if callee.dead {
		return zero, errDown
	}
	reply, err := op(callee.node.Serve(l.from.domain), ctx, q)
	if callee.dead || !l.travel() || l.from.dead {
		return zero, errLost
	}
	return reply, err
}

func (l line) Put(ctx context.Context, q record.Leased) (wire.RingStored, error) {
	return call(ctx, l, unlessBusy(l, directory.Peer.Put), q)
}

func (l line) Read(ctx context.Context, q wire.RingQuery) (wire.RingPage, error) {
	l.to.reads++
	return call(ctx, l, unlessBusy(l, directory.Peer.Read), q)
}

func (l line) Mend(ctx context.Context, q []record.Leased) (wire.Nothing, error) {
	return call(ctx, l, directory.Peer.Mend, q)
}

func (l line) Survey(ctx context.Context, q wire.RingArcs) (wire.RingHoldings, error) {
	return call(ctx, l, directory.Peer.Survey, q)
}

func (l line) Compare(ctx context.Context, q wire.RingRound) ([]byte, error) {
	return call(ctx, l, directory.Peer.Compare, q)
}

func (l line) Fetch(ctx context.Context, q []contentlist.ID) ([]record.Leased, error) {
	return call(ctx, l, directory.Peer.Fetch, q)
}

func (l line) Recall(ctx context.Context, q record.Query) (wire.Nothing, error) {
	return call(ctx, l, directory.Peer.Recall, q)
}

// disk is a host's storage as one of its lives has it. A write takes time, and a crash
// meanwhile loses it.
type disk struct {
	*Memory
	world *world
	life  *life
}

func (d disk) Admit(ctx context.Context, client fair.Client, l record.Leased) error {
	if !d.life.Sleep(ctx, d.world.between(0, maxWrite)) {
		return errDown
	}
	return d.Memory.Admit(ctx, client, l)
}

func (d disk) Merge(ctx context.Context, from fair.Client, records []record.Leased) error {
	if !d.life.Sleep(ctx, d.world.between(0, maxWrite)) {
		return errDown
	}
	return d.Memory.Merge(ctx, from, records)
}

// Drop takes no time, since the node holds a lock around it.
func (d disk) Drop(ctx context.Context, ids []contentlist.ID) error {
	if d.life.dead {
		return errDown
	}
	return d.Memory.Drop(ctx, ids)
}
