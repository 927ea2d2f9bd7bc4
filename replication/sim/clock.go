package sim

import (
	"container/heap"
	"iter"
	"time"
)

// clock runs processes one at a time, in order of simulated time and then of
// scheduling, so nothing depends on Go's scheduler and nothing needs a lock.
// Only a process may sleep or wait.
type clock struct {
	now       time.Duration
	agenda    agenda
	scheduled int
	running   *process
	idle      []*process
}

// process is a coroutine. It does one job after another, which saves growing a
// stack for each.
type process struct {
	job    func()
	resume func() (struct{}, bool)
	pause  func(struct{}) bool
	stop   func()
}

// time returns the simulated moment as a date.
func (c *clock) time() time.Time { return time.Unix(0, 0).Add(c.now) }

// start runs job as a process of its own, after a delay.
func (c *clock) start(delay time.Duration, job func()) {
	c.schedule(appointment{at: c.now + delay, job: job})
}

func (c *clock) sleep(d time.Duration) {
	p := c.running
	c.schedule(appointment{at: c.now + max(d, 0), sleeper: p})
	p.pause(struct{}{})
}

// queue is where processes wait to be woken.
type queue []*appointment

// wait sleeps until the process is woken, or for a time at most.
func (c *clock) wait(q *queue, limit time.Duration) {
	p := c.running
	*q = append(*q, c.schedule(appointment{at: c.now + limit, sleeper: p}))
	p.pause(struct{}{})
}

// wake ends the longest wait, if there is one.
func (c *clock) wake(q *queue) {
	for len(*q) > 0 {
		first := (*q)[0]
		if *q = (*q)[1:]; !first.done {
			first.done = true
			c.schedule(appointment{at: c.now, sleeper: first.sleeper})
			return
		}
	}
}

// all runs jobs side by side, and waits for them.
func (c *clock) all(count int, job func(int)) {
	if count == 1 {
		job(0)
		return
	}
	p, left := c.running, count
	for i := range count {
		c.start(0, func() {
			job(i)
			if left--; left == 0 {
				c.schedule(appointment{at: c.now, sleeper: p})
			}
		})
	}
	if count > 0 {
		p.pause(struct{}{})
	}
}

func (c *clock) schedule(a appointment) *appointment {
	c.scheduled++
	a.order = c.scheduled
	heap.Push(&c.agenda, &a)
	return &a
}

// run returns when every process has ended.
func (c *clock) run() {
	for len(c.agenda) > 0 {
		next := heap.Pop(&c.agenda).(*appointment)
		if next.done {
			continue
		}
		next.done = true
		if c.now, c.running = next.at, next.sleeper; c.running == nil {
			c.running = c.hire()
			c.running.job = next.job
		}
		c.running.resume()
	}
	for _, p := range c.idle {
		p.stop()
	}
	c.idle = nil
}

func (c *clock) hire() *process {
	if last := len(c.idle) - 1; last >= 0 {
		p := c.idle[last]
		c.idle = c.idle[:last]
		return p
	}
	p := &process{}
	p.resume, p.stop = iter.Pull(func(pause func(struct{}) bool) {
		p.pause = pause
		for more := true; more; more = pause(struct{}{}) {
			p.job()
			c.idle = append(c.idle, p)
		}
	})
	return p
}

// appointment is a job to start or a process to wake.
type appointment struct {
	at      time.Duration
	order   int
	job     func()
	sleeper *process
	done    bool
}

// agenda is a [heap.Interface], the earliest first.
type agenda []*appointment

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(x any)   { *a = append(*a, x.(*appointment)) }

func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].order < a[j].order
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
