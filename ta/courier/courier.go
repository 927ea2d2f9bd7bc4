// Package courier empties the store's queue: it takes each post to its target's
// homes, and records the receipt or the reason.
//
// Each domain with a queue has a round of its own, so a dead or slow peer delays
// no other, and large bodies travel beside that round and do not hold it up.
// The courier keeps nothing that matters in memory. Whatever a crash interrupts
// is still in the queue, and a home takes the same bytes only once.
//
// Internet mail has rounds of its own, which hand it to a [wire.Relay] a message
// at a time. A crash between another server's answer and the commit that records
// it repeats that message, as with any mail server (RFC 1047).
package courier

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"example.org/ums/keys"
	"example.org/ums/ta/journal"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Config is what a courier needs.
type Config struct {
	Domain keys.Domain
	Store  *store.Store
	Peers  *peers.Pool
	// Verify checks the signature of an item for a target here.
	Verify func(target.Item) error
	Clock  func() time.Time
	Log    *slog.Logger
	// Relay takes internet mail, which waits if there is none. Migrating is as
	// in [wire.Terms]. Both may be set until Start.
	Relay     wire.Relay
	Migrating bool
}

// Courier is safe for concurrent use.
type Courier struct {
	Config
	// Journal hears of each try, and is the agent's for a post's other steps.
	Journal *journal.Journal
	// MaxMail is the size of the largest message that may be queued for the relay.
	MaxMail atomic.Int64

	work     sync.WaitGroup      // rounds and uploads, which end with ctx
	relaying *semaphore.Weighted // one for each message that the relay has

	mu     sync.Mutex      // guards ctx and rounds
	ctx    context.Context // nil until Start
	rounds map[tables.Destination]*round
}

// New returns a courier that does nothing until it is started.
func New(config Config) *Courier {
	c := &Courier{Config: config, relaying: semaphore.NewWeighted(mailsAtOnce), rounds: map[tables.Destination]*round{}}
	c.Journal = journal.New(config.Log, c.place)
	return c
}

func (c *Courier) place(id target.ID) (journal.Place, bool) {
	t, err := c.Store.Target(id)
	if err != nil {
		return journal.Place{}, false
	}
	return journal.Place{Owner: t.Owner, Routine: t.Charter.Policy.Strategy.Routine}, true
}

// Start tries everything in the queue, and goes on until ctx ends.
func (c *Courier) Start(ctx context.Context) error {
	c.mu.Lock()
	c.ctx = ctx
	c.mu.Unlock()
	destinations, err := outbound.Destinations(c.Store)
	for _, to := range destinations {
		c.nudge(to, func(r *round) { r.hasten.Store(true) })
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

// Notice says that a queue has changed. It never blocks.
func (c *Courier) Notice(to tables.Destination) { c.nudge(to, func(*round) {}) }

// Alive says that a domain's agent has been heard from. If it was out of reach,
// its queue is tried at once.
func (c *Courier) Alive(domain keys.Domain) {
	c.nudge(tables.Destination{Domain: domain}, func(r *round) {
		if r.down.Swap(false) {
			r.hasten.Store(true)
		}
	})
}

func (c *Courier) nudge(to tables.Destination, tell func(*round)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx := c.ctx
	if ctx == nil || to.Internet && c.Relay == nil {
		return
	}
	r := c.rounds[to]
	if r == nil {
		r = newRound(c, to)
		c.rounds[to] = r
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
	delete(c.rounds, r.to)
	return true
}

// Hasten makes a whole queue due, and returns how many posts had been
// waiting for later.
func (c *Courier) Hasten(to tables.Destination) (int, error) {
	command, total := outbound.Hasten{To: to, Began: tism.At(c.Clock())}, 0
	for {
		count, err := store.Do(c.Store, command)
		if total += count; count == 0 {
			return total, cmp.Or(err, c.lineUp(command))
		}
	}
}

// lineUp keeps what was due already from overtaking what has been hastened.
func (c *Courier) lineUp(hastened outbound.Hasten) error {
	for !hastened.To.Internet {
		if count, err := store.Do(c.Store, outbound.LineUp(hastened)); count == 0 || err != nil {
			return err
		}
	}
	return nil
}
