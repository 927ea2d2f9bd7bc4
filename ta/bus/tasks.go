package bus

import "sync"

// tasks runs goroutines until it is told to finish. Unlike a bare WaitGroup, it
// may be asked to start one while it is being waited for.
type tasks struct {
	mu       sync.Mutex // guards finished, and orders each start before the wait
	finished bool
	running  sync.WaitGroup
}

// start runs task, and reports false if it is too late for that.
func (t *tasks) start(task func()) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.finished {
		t.running.Go(task)
	}
	return !t.finished
}

// finish waits for all that was started.
func (t *tasks) finish() {
	t.mu.Lock()
	t.finished = true
	t.mu.Unlock()
	t.running.Wait()
}
