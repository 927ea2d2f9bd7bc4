package router

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"example.org/ums/ta/wire"
)

const (
	// relayUnit is the bytes for which a relay takes one place.
	relayUnit = 32 << 10
	// grace is how long a relay may go without a response before it counts as slow.
	grace = 3 * time.Second
)

func places(sealed []byte) int64 { return int64(1 + len(sealed)/relayUnit) }

// berths bounds the relays that await a response, either from one party or to one.
//
// A relay holds places at every agent on its way, so an end that does not respond could
// use up those of everyone who shares a link with it. Two rules prevent that: nothing
// queues behind a slow relay at the way out, and slow ones give way at the way in.
type berths struct {
	size int64
	free *semaphore.Weighted

	mu    sync.Mutex // guards what follows
	taken int64
	since []time.Time // of each relay that has places, the oldest first
}

func newBerths(size int64) *berths { return &berths{size: size, free: semaphore.NewWeighted(size)} }

// enter waits for places at the way in. The context that it returns ends if the relay
// must give way.
func (b *berths) enter(ctx context.Context, n int64) (_ context.Context, leave func(), _ error) {
	if b.free.Acquire(ctx, n) != nil {
		return nil, nil, wire.Full
	}
	release := b.hold(n)
	ctx, end := context.WithCancelCause(ctx)
	watch := time.AfterFunc(grace, func() {
		for look := time.Tick(grace / 16); !b.crowded(); {
			select {
			case <-look:
			case <-ctx.Done():
				return
			}
		}
		end(wire.Full)
	})
	return ctx, func() { watch.Stop(); end(nil); release() }, nil
}

// exit takes places at the way out. It waits for them only while the end keeps up.
func (b *berths) exit(ctx context.Context, n int64) (release func(), _ error) {
	ctx, cancel := context.WithDeadline(ctx, b.oldest().Add(grace))
	defer cancel()
	if !b.free.TryAcquire(n) && b.free.Acquire(ctx, n) != nil {
		return nil, wire.Full
	}
	return b.hold(n), nil
}

// hold books places that have been acquired.
func (b *berths) hold(n int64) (release func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.taken, b.since = b.taken+n, append(b.since, now)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		at := slices.Index(b.since, now)
		b.taken, b.since = b.taken-n, slices.Delete(b.since, at, at+1)
		b.free.Release(n)
	}
}

// oldest returns when the longest stay began, or else the present.
func (b *berths) oldest() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.since) == 0 {
		return time.Now()
	}
	return b.since[0]
}

// crowded reports whether less than a quarter is free, which any one relay fits in.
func (b *berths) crowded() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.taken > b.size*3/4
}
