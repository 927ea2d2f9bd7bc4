package bus

import (
	"context"
	"sync"

	"github.com/nats-io/nats.go"

	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

// waker collects keys to wake, so that asking never waits for the network.
type waker struct {
	mu      sync.Mutex // guards pending
	pending map[keys.Public]struct{}
	work    chan struct{}
}

func newWaker() *waker {
	return &waker{pending: map[keys.Public]struct{}{}, work: make(chan struct{}, 1)}
}

func (w *waker) add(key keys.Public) {
	w.mu.Lock()
	w.pending[key] = struct{}{}
	w.mu.Unlock()
	select {
	case w.work <- struct{}{}:
	default:
	}
}

func (w *waker) take() map[keys.Public]struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := w.pending
	w.pending = map[keys.Public]struct{}{}
	return taken
}

// run sends wakes until ctx ends.
func (w *waker) run(ctx context.Context, conn *nats.Conn) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.work:
		}
		for key := range w.take() {
			// This fails only on a closed connection, which reports itself.
			_ = conn.Publish(link.WakeSubject(key), nil)
		}
	}
}
