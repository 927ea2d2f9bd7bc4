// Package courier empties the store's queue: it takes each post to its target's
// home, and records the receipt or the reason.
//
// Each domain with a queue has a round of its own, so a dead or slow peer delays
// no other, and large bodies travel beside that round and do not hold it up.
// The courier keeps nothing that matters in memory. Whatever a crash interrupts
// is still in the queue, and a home takes the same bytes only once.
package courier

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/tism"
)

// Config is what a courier needs.
type Config struct {
	Domain keys.Domain
	Store  *store.Store
	Peers  *peers.Pool
	Clock  func() time.Time
	Log    *slog.Logger
}

// Courier is safe for concurrent use.
type Courier struct {
	Config
	work sync.WaitGroup // rounds and uploads, which end with ctx

	mu     sync.Mutex      // guards ctx and rounds
	ctx    context.Context // nil until Start
	rounds map[keys.Domain]*round
}

// New returns a courier that does nothing until it is started.
func New(config Config) *Courier {
	return &Courier{Config: config, rounds: map[keys.Domain]*round{}}
}

// Start tries everything in the queue, and goes on until ctx ends.
func (c *Courier) Start(ctx context.Context) error {
	c.mu.Lock()
	c.ctx = ctx
	c.mu.Unlock()
	domains, err := c.Store.Destinations()
	for _, domain := range domains {
		c.nudge(domain, func(r *round) { r.hasten.Store(true) })
	}
	return err
}

// Wait returns once the context given to Start has ended and all work with it.
func (c *Courier) Wait() {
	// Once the lock has been free, no further round can start.
	c.mu.Lock()
	c.ctx = nil
	c.mu.Unlock()
	c.work.Wait()
}

// Notice says that a domain's queue has changed. It never blocks.
func (c *Courier) Notice(domain keys.Domain) { c.nudge(domain, func(*round) {}) }

// Alive says that a domain's agent has been heard from. If it was out of reach,
// its queue is tried at once.
func (c *Courier) Alive(domain keys.Domain) {
	c.nudge(domain, func(r *round) {
		if r.down.Swap(false) {
			r.hasten.Store(true)
		}
	})
}

func (c *Courier) nudge(domain keys.Domain, tell func(*round)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx := c.ctx
	if ctx == nil {
		return
	}
	r := c.rounds[domain]
	if r == nil {
		r = newRound(c, domain)
		c.rounds[domain] = r
		defer c.work.Go(func() { r.run(ctx) })
	}
	tell(r)
	r.wake()
}

// retire ends a round with an empty queue, unless it has been nudged since it
// last looked.
func (c *Courier) retire(r *round) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(r.nudged) > 0 {
		return false
	}
	delete(c.rounds, r.domain)
	return true
}

// Hasten makes a domain's whole queue due, and returns how many posts had been
// waiting for later.
func (c *Courier) Hasten(domain keys.Domain) (int, error) {
	command, total := store.Hasten{Domain: domain, Began: tism.At(c.Clock())}, 0
	for {
		count, err := store.Do(c.Store, command)
		if total += count; count == 0 {
			return total, err
		}
	}
}
