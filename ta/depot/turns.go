package depot

import (
	"context"
	"sync"
)

// turns lets a few goroutines at a time work on behalf of each key.
type turns[K comparable] struct {
	mu    sync.Mutex // guards lines
	lines map[K]*line
}

// line is those who work or wait for one key.
type line struct {
	working chan struct{}
	length  int
}

// take waits until fewer than limit work for key. Call done when finished.
func (t *turns[K]) take(ctx context.Context, key K, limit int) (done func(), err error) {
	l := t.join(key, limit)
	select {
	case l.working <- struct{}{}:
		return func() { <-l.working; t.leave(key) }, nil
	case <-ctx.Done():
		t.leave(key)
		return nil, ctx.Err()
	}
}

func (t *turns[K]) join(key K, limit int) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines == nil {
		t.lines = map[K]*line{}
	}
	if t.lines[key] == nil {
		t.lines[key] = &line{working: make(chan struct{}, limit)}
	}
	t.lines[key].length++
	return t.lines[key]
}

func (t *turns[K]) leave(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines[key].length--; t.lines[key].length == 0 {
		delete(t.lines, key)
	}
}
