package spread

import (
	"context"
	"sync"
)

// attempt is a piece of work that others can wait for.
type attempt struct {
	done chan struct{}
	// The result is err, or that of then if the work went on there.
	err  error
	then *attempt
}

func newAttempt() *attempt { return &attempt{done: make(chan struct{})} }

func (a *attempt) finish(then *attempt, err error) {
	a.then, a.err = then, err
	close(a.done)
}

// ended reports whether the result is there.
func (a *attempt) ended() bool {
	select {
	case <-a.done:
		return a.then == nil || a.then.ended()
	default:
		return false
	}
}

// wait prefers a result that is there to a context that has ended.
func (a *attempt) wait(ctx context.Context) error {
	for ; ; a = a.then {
		select {
		case <-a.done:
		default:
			select {
			case <-a.done:
			case <-ctx.Done():
				return errSlow
			}
		}
		if a.then == nil {
			return a.err
		}
	}
}

// reruns runs one job at a time for each key. Of those asked for meanwhile only
// the last is run, and it stands for them all, so work never piles up.
type reruns[K comparable] struct {
	mu sync.Mutex // guards next
	// next has each key that is being worked on, with any job that waits.
	next map[K]*rerun
}

type rerun struct {
	job func() error
	*attempt
}

// do returns an attempt that begins after the call.
func (r *reruns[K]) do(crew *crew, key K, job func() error) *attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	waiting, running := r.next[key]
	if waiting == nil {
		waiting = &rerun{attempt: newAttempt()}
	}
	if r.next == nil {
		r.next = map[K]*rerun{}
	}
	waiting.job, r.next[key] = job, waiting
	if !running {
		crew.start(func() {
			for next := r.take(key); next != nil; next = r.take(key) {
				next.finish(nil, next.job())
			}
		})
	}
	return waiting.attempt
}

func (r *reruns[K]) take(key K) *rerun {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := r.next[key]
	if r.next[key] = nil; next == nil {
		delete(r.next, key)
	}
	return next
}

// crew is a group of goroutines that takes no more once it is waited for.
type crew struct {
	mu        sync.Mutex // guards dismissed
	dismissed bool
	work      sync.WaitGroup
}

func (c *crew) start(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.dismissed {
		c.work.Go(f)
	}
}

func (c *crew) wait() {
	c.mu.Lock()
	c.dismissed = true
	c.mu.Unlock()
	c.work.Wait()
}

// slots bounds how many goroutines do something at once.
type slots chan struct{}

// take waits for a slot. Call free afterwards, unless it fails.
func (s slots) take(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s slots) free() { <-s }
