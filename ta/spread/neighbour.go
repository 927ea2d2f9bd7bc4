package spread

import (
	"maps"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

const (
	// firstRetry doubles after each failure, up to the interval.
	firstRetry = 500 * time.Millisecond
	// gather is how long news that is not urgent waits for more, and for the
	// poster's own delivery to make it stale.
	gather = time.Second
)

// neighbour is another agent, with all that is waiting to be said to it. Its
// times are those of the machine, like any timer's.
type neighbour struct {
	// shared has the targets with a tie to it, which are all visited at due.
	shared map[target.ID]bool
	due    time.Time
	// later are visited at laterDue; urgent, at once.
	later    map[target.ID]bool
	laterDue time.Time
	urgent   map[target.ID]*attempt
	// fresh waits to be pushed to it, and named is what it has said it has.
	fresh []fresh
	named []named

	// conn is that of the last visit. If it dies, pushes and leases may have too.
	conn *peers.Conn
	// retry is zero unless the last visit failed.
	retry     time.Duration
	roundTrip time.Duration
	pulling   slots
	// It was last of any interest at used, and last asked anything at tried.
	used, tried time.Time
	// measured is when one of its peers was last timed. Until declines it is not
	// asked to stand in.
	measured, declines time.Time
}

func (n *neighbour) down() bool { return n.retry != 0 || n.conn != nil && !n.conn.Alive() }

func (s *Spreader) neighbour(domain keys.Domain) *neighbour {
	n := s.neighbours[domain]
	if n == nil {
		n = &neighbour{
			shared: map[target.ID]bool{}, later: map[target.ID]bool{}, urgent: map[target.ID]*attempt{},
			due: time.Now().Add(s.Interval), pulling: make(slots, pullsPerNeighbour),
		}
		s.neighbours[domain] = n
	}
	n.used = time.Now()
	return n
}

// soon has a target visited in a moment, with whatever else comes up by then.
func (s *Spreader) soon(domain keys.Domain, id target.ID) {
	n := s.neighbour(domain)
	if len(n.later) == 0 {
		n.laterDue = time.Now().Add(min(gather, s.Interval))
	}
	n.later[id] = true
}

// atOnce has a target visited now. The attempt includes the pull that follows.
func (s *Spreader) atOnce(domain keys.Domain, id target.ID) *attempt {
	n := s.neighbour(domain)
	if n.urgent[id] == nil {
		n.urgent[id] = newAttempt()
		delete(n.later, id)
		s.visits.do(&s.crew, domain, func() error { return s.visitUrgent(domain) })
	}
	return n.urgent[id]
}

func (s *Spreader) visitDue() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	for domain, n := range s.neighbours {
		if n.conn != nil && !n.conn.Alive() {
			n.conn, n.retry, n.due = nil, firstRetry/2, now
		}
		due := now.After(n.due)
		if due {
			n.due = now.Add(s.Interval)
			if maps.Copy(n.later, n.shared); len(n.later) == 0 {
				n.retry = 0 // With nothing to try again, the next news does so.
			}
		}
		if due || n.retry == 0 && now.After(n.laterDue) {
			for id := range n.later {
				s.atOnce(domain, id)
			}
			clear(n.later)
		}
		if n.overdue(now) {
			s.claims.do(&s.crew, domain, func() error { return s.claim(domain) })
		}
		if len(n.shared)+len(n.urgent)+len(n.fresh) == 0 && now.Sub(n.used) > pullLimit {
			delete(s.neighbours, domain)
		}
	}
}

// Alive says that a domain has been heard from. If it was out of reach, it is
// tried again without waiting.
func (s *Spreader) Alive(domain keys.Domain) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := s.neighbours[domain]; n != nil && n.retry != 0 {
		n.due = time.Now()
	}
}

// visitUrgent makes the visits that wait for a neighbour. One failure is that of
// them all, so that an agent that is down is waited for once.
func (s *Spreader) visitUrgent(domain keys.Domain) (err error) {
	var urgent map[target.ID]*attempt
	lane := s.carriers
	s.locked(func() {
		n := s.neighbour(domain)
		urgent, n.urgent = n.urgent, map[target.ID]*attempt{}
		for id := range urgent {
			if s.laneFor(domain, id) == s.keepers {
				lane = s.keepers
			}
		}
	})
	if err = lane.visiting.take(s.ctx); err == nil {
		defer lane.visiting.free()
	}
	for ids := range slices.Chunk(slices.Collect(maps.Keys(urgent)), wire.MaxVisits) {
		if err == nil {
			err = s.visit(domain, ids, urgent)
			continue
		}
		for _, id := range ids {
			urgent[id].finish(nil, err)
		}
	}
	return err
}

// reached records how a request of a neighbour went.
func (s *Spreader) reached(domain keys.Domain, conn *peers.Conn, took time.Duration, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.neighbour(domain)
	if n.tried = time.Now(); err != nil {
		n.conn, n.retry = nil, min(max(2*n.retry, firstRetry), s.Interval)
		n.due = time.Now().Add(n.retry)
		return
	}
	if n.retry != 0 || n.conn != nil && n.conn != conn {
		n.due = time.Now() // Any of the other targets may have missed something.
	}
	// A short trip shows what the link can do; a long one may be a busy moment.
	if n.roundTrip == 0 || took < n.roundTrip {
		n.roundTrip = took
	}
	n.conn, n.retry, n.roundTrip = conn, 0, n.roundTrip+(took-n.roundTrip)/16
}
