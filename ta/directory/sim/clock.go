package sim

import (
	"container/heap"
	"context"
	"iter"
	"time"

	"example.org/ums/ta/directory"
)

// clock runs tasks one at a time, each when its wait ends.
type clock struct {
	now     time.Duration
	turns   uint64
	waiting agenda
	running *task
	idle    []*task
}

// task is a coroutine. It is used again when its work is done, with the stack it has grown.
type task struct {
	work    func()
	resume  func() (struct{}, bool)
	suspend func(struct{}) bool
	stop    func()

	at    time.Duration
	turn  uint64 // orders those with the same time
	index int    // in the agenda
}

// start has work begin once the running task waits.
func (c *clock) start(work func()) {
	var t *task
	if last := len(c.idle) - 1; last >= 0 {
		t, c.idle = c.idle[last], c.idle[:last]
	} else {
		t = &task{}
		t.resume, t.stop = iter.Pull(func(suspend func(struct{}) bool) {
			for t.suspend = suspend; ; {
				t.work()
				if c.idle = append(c.idle, t); !suspend(struct{}{}) {
					return
				}
			}
		})
	}
	t.work = work
	c.book(t, 0)
	heap.Push(&c.waiting, t)
}

func (c *clock) book(t *task, after time.Duration) {
	c.turns++
	t.at, t.turn = c.now+max(after, 0), c.turns
}

// sleep suspends the running task.
func (c *clock) sleep(d time.Duration) {
	t := c.running
	c.book(t, d)
	heap.Push(&c.waiting, t)
	t.suspend(struct{}{})
}

// wake cuts a task's sleep short.
func (c *clock) wake(t *task) {
	c.book(t, 0)
	heap.Fix(&c.waiting, t.index)
}

// run returns when all tasks have ended.
func (c *clock) run() {
	for len(c.waiting) > 0 {
		c.running = heap.Pop(&c.waiting).(*task)
		c.now = c.running.at
		c.running.resume()
	}
	for _, t := range c.idle {
		t.stop()
	}
}

// agenda is a heap with the soonest task first.
type agenda []*task

func (a agenda) Len() int { return len(a) }

func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].turn < a[j].turn
}

func (a agenda) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].index, a[j].index = i, j
}

func (a *agenda) Push(x any) {
	t := x.(*task)
	t.index, *a = len(*a), append(*a, t)
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

// process is the [directory.Scheduler] of one node, from its start to its crash.
type process struct {
	*clock
	began time.Duration
	dead  bool
}

func (p *process) Elapsed() time.Duration { return p.now - p.began }

func (p *process) Sleep(_ context.Context, d time.Duration) bool {
	if !p.dead {
		p.sleep(d)
	}
	return !p.dead
}

func (p *process) Fork(n int, work func(context.Context, int)) directory.Join {
	g := &group{process: p, ended: make([]int, 0, n)}
	for i := 0; i < n && !p.dead; i++ {
		p.start(func() {
			work(context.Background(), i)
			if g.ended = append(g.ended, i); g.waiter != nil {
				p.wake(g.waiter)
			}
		})
	}
	return g.join
}

// Close does not wait, as a crash does not.
func (p *process) Close() { p.dead = true }

// group is the tasks of one fork.
type group struct {
	*process
	ended  []int
	waiter *task
}

func (g *group) join(ctx context.Context, wait time.Duration) (i int, ok bool) {
	if len(g.ended) == 0 {
		g.waiter = g.running
		g.Sleep(ctx, wait)
		g.waiter = nil
	}
	if g.dead || len(g.ended) == 0 {
		return 0, false
	}
	i, g.ended = g.ended[0], g.ended[1:]
	return i, true
}
