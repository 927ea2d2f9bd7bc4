package directory

import (
	"context"
	"sync"
	"time"
)

// Scheduler runs a node's tasks and times their waits.
type Scheduler interface {
	// Elapsed reads a clock that nobody sets.
	Elapsed() time.Duration
	// Sleep reports false if ctx ended first, or the scheduler was closed.
	Sleep(ctx context.Context, d time.Duration) bool
	// Fork starts tasks 0 to n-1 side by side. They outlive the caller, and their
	// context ends when the scheduler is closed.
	Fork(n int, task func(ctx context.Context, i int)) Join
	// Close ends all waits, and returns once the tasks have.
	Close()
}

// Join waits for one more of some tasks to end, and returns its number. It reports
// false if the wait or ctx ends first.
type Join func(ctx context.Context, wait time.Duration) (i int, ok bool)

// goroutines is the scheduler of a real agent.
type goroutines struct {
	start time.Time
	life  context.Context
	end   context.CancelFunc

	mu      sync.RWMutex // keeps a task from starting while life ends
	running sync.WaitGroup
}

func newGoroutines() *goroutines {
	g := &goroutines{start: time.Now()}
	g.life, g.end = context.WithCancel(context.Background())
	return g
}

func (g *goroutines) Elapsed() time.Duration { return time.Since(g.start) }

func (g *goroutines) Sleep(ctx context.Context, d time.Duration) bool {
	g.wait(ctx, d, nil)
	return ctx.Err() == nil && g.life.Err() == nil
}

func (g *goroutines) Fork(n int, task func(context.Context, int)) Join {
	ended := make(chan int, n)
	g.mu.RLock()
	defer g.mu.RUnlock()
	for i := 0; i < n && g.life.Err() == nil; i++ {
		g.running.Go(func() {
			task(g.life, i)
			ended <- i
		})
	}
	return func(ctx context.Context, wait time.Duration) (int, bool) { return g.wait(ctx, wait, ended) }
}

func (g *goroutines) wait(ctx context.Context, d time.Duration, ended <-chan int) (int, bool) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case i := <-ended:
		return i, true
	case <-timer.C:
	case <-ctx.Done():
	case <-g.life.Done():
	}
	return 0, false
}

func (g *goroutines) Close() {
	g.mu.Lock()
	g.end()
	g.mu.Unlock()
	g.running.Wait()
}
