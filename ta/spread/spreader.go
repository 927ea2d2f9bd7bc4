// Package spread copies lists between agents once a home has admitted their
// entries, as package replication directs.
//
// The neighbours of a target are its homes, its owner's agent, and the agents that
// carry it for their readers or stand in for a home. One exchange serves them all:
// an agent visits a neighbour with a digest of each list and policy that they
// share, and whichever side lacks something then fetches it. An idle visit is one
// request for many targets. Visits are made on a timer, when a connection comes
// back, when a reader asks, and when there is news.
//
// Everything here is soft state, which visits rebuild after a restart. Nothing
// that a neighbour says is believed without a signature, and no neighbour can
// hold up the work with another. Make a [Spreader] with [New], and start it.
package spread

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/homes"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// DefaultInterval is the time between the visits that nothing has prompted.
const DefaultInterval = time.Minute

const (
	// beat is how often the spreader looks at what is due.
	beat = 250 * time.Millisecond
	// How much goes on at once, in each [lane]. A pull can take the memory of a whole difference.
	visitsAtOnce      = 256
	pullsAtOnce       = 32
	pullsPerNeighbour = 4
	bodiesAtOnce      = 8
)

// Config is what a spreader needs.
type Config struct {
	Domain  keys.Domain
	Store   *store.Store
	Peers   *peers.Pool
	Steward *homes.Steward
	// FetchBody makes a body whole, under a lease that it takes and renews.
	FetchBody func(ctx context.Context, id tism.ID, lease store.Command[bool], sources []keys.Domain) error
	// Interval replaces [DefaultInterval], if it is not zero.
	Interval time.Duration
	Clock    func() time.Time
	Log      *slog.Logger
}

// Spreader is safe for concurrent use.
type Spreader struct {
	Config
	ctx  context.Context // ends all its work
	crew crew

	// keepers is the lane of work with a target's keepers. Whoever can read a
	// target can be its carrier, so carriers have another, and cannot fill that.
	keepers, carriers      lane
	fetching               slots
	surveying              slots
	visits, pushes, claims reruns[keys.Domain]
	appointments, probes   reruns[keys.Domain]
	pulls, tells           reruns[tieKey]
	stocks, hauls          reruns[target.ID]
	news                   inbox
	posted                 posted

	// planning is held from reading a target to acting on it, so that an older
	// reading never overrules a newer one. It comes before mu.
	planning sync.Mutex
	// appointing is held from counting a peer's appointments to taking more. It comes before planning.
	appointing sync.Mutex
	// mu guards what follows, and all that it leads to. The store's writer takes
	// it, so it is never held across a call of the store or the network.
	mu         sync.Mutex
	circles    map[target.ID]*circle
	neighbours map[keys.Domain]*neighbour
	leases     map[keys.Domain]int
	leaseCount int
	// offered are the linked peers that may stand in, in an order that each tick changes.
	offered []keys.Domain
}

// lane is room for work with some of the neighbours.
type lane struct{ visiting, pulling slots }

func newLane() lane { return lane{make(slots, visitsAtOnce), make(slots, pullsAtOnce)} }

// laneFor returns the lane of work with a neighbour on a target. The caller holds mu.
func (s *Spreader) laneFor(domain keys.Domain, id target.ID) lane {
	if c := s.circles[id]; c != nil && slices.Contains(c.keepers, domain) {
		return s.keepers
	}
	return s.carriers
}

// New returns a spreader that works until ctx ends. Wait for it after that.
func New(ctx context.Context, config Config) *Spreader {
	config.Interval = cmp.Or(config.Interval, DefaultInterval)
	return &Spreader{
		Config: config, ctx: ctx,
		keepers: newLane(), carriers: newLane(), fetching: make(slots, bodiesAtOnce),
		surveying: make(slots, surveysAtOnce),
		news:      inbox{ready: make(chan struct{}, 1)},
		circles:   map[target.ID]*circle{}, neighbours: map[keys.Domain]*neighbour{}, leases: map[keys.Domain]int{},
	}
}

// Start finds the targets that have neighbours, and begins to visit those.
func (s *Spreader) Start() error {
	ids, err := copies.Shared(s.Store)
	for id := range ids {
		s.Review(id)
	}
	s.crew.start(s.keepTime)
	s.crew.start(s.readNews)
	return err
}

// Wait returns once all work has ended.
func (s *Spreader) Wait() { s.crew.wait() }

func (s *Spreader) keepTime() {
	beats, ticks := time.NewTicker(min(beat, s.Interval)), time.NewTicker(s.Interval)
	defer beats.Stop()
	defer ticks.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-beats.C:
			s.visitDue()
		case <-ticks.C:
			s.endLeases()
			s.placeCopies()
		}
	}
}

func (s *Spreader) now() tism.Time { return tism.At(s.Clock()) }

// locked calls f with mu held.
func (s *Spreader) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}
