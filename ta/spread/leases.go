package spread

import (
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	// leaseTerm outlasts several visits. A lease also ends with its grant.
	leaseTerm = 10 * time.Minute
	// A carrier past these bounds gets no lease, and so only what it asks for.
	leasesPerTarget = 4096
	leasesPerDomain = 16_384
	maxLeases       = 262_144
)

// lease is a carrier's place in a circle.
type lease struct {
	tie
	until      tism.Time
	subscribed bool

	// missed is the part of the demand that came while it had no copy.
	demand, missed replication.Demand
	roundTrip      time.Duration
	// placed says that the strategy wants a copy there.
	placed bool
}

func (l *lease) live(now time.Time) bool  { return l.until > tism.At(now) }
func (l *lease) holds(now time.Time) bool { return l.placed && l.live(now) }

func (l *lease) subscriber(now time.Time) bool { return (l.subscribed || l.placed) && l.live(now) }

// renew returns nil if there is no room for another lease.
func (s *Spreader) renew(c *circle, domain keys.Domain, visit wire.Visit) *lease {
	l := c.carriers[domain]
	if l == nil {
		if len(c.carriers) >= leasesPerTarget || s.leases[domain] >= leasesPerDomain || s.leaseCount >= maxLeases {
			return nil
		}
		l = &lease{}
		c.carriers[domain] = l
		s.leases[domain]++
		s.leaseCount++
	}
	l.heard, l.until, l.subscribed = s.now(), min(s.now().Add(s.term()), visit.Grant.Expires), visit.Subscribe
	l.demand.Add(int(visit.LookUps), s.Clock())
	if !l.placed {
		l.missed.Add(int(visit.LookUps), s.Clock())
	}
	if visit.RoundTrip != 0 {
		l.roundTrip = min(time.Duration(visit.RoundTrip)*time.Microsecond, patience)
	}
	return l
}

func (s *Spreader) term() time.Duration { return max(leaseTerm, 3*s.Interval) }

func (s *Spreader) endLease(c *circle, domain keys.Domain) {
	if c.carriers[domain] == nil {
		return
	}
	delete(c.carriers, domain)
	s.leaseCount--
	if s.leases[domain]--; s.leases[domain] == 0 {
		delete(s.leases, domain)
	}
}

// endLeases forgets those that have run out, and the circles that leaves empty.
func (s *Spreader) endLeases() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.Clock()
	for id, c := range s.circles {
		for domain, l := range c.carriers {
			if !l.live(now) {
				s.endLease(c, domain)
			}
		}
		if len(c.carriers)+len(c.ties) == 0 {
			delete(s.circles, id)
		}
	}
}

// some returns a few carriers that fit, other than one. Which is left to the
// order of the map, which differs each time.
func (c *circle) some(but keys.Domain, fits func(*lease) bool) (found []keys.Domain) {
	for domain, l := range c.carriers {
		if domain != but && fits(l) {
			if found = append(found, domain); len(found) == wire.MaxIntroduced {
				break
			}
		}
	}
	return found
}

// placeCopies has the strategy choose, for all the targets with a home here
// together, the carriers that should hold a copy. Each hears at its next visit.
func (s *Spreader) placeCopies() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var sites []replication.Site
	var leases []*lease
	now := s.Clock()
	for _, c := range s.circles {
		if !c.home || !s.on(c, replication.Tick).Has(replication.PlaceCopies) {
			for _, l := range c.carriers {
				l.placed = false
			}
			continue
		}
		goal := replication.Goal(c.terms.Strategy.Data)
		sites, leases = append(sites, replication.Site{Goal: goal, Rate: c.demand.Rate(now)}), append(leases, nil)
		for _, l := range c.carriers {
			if l.demand.Faded(now) {
				l.demand = replication.Demand{}
			}
			sites = append(sites, replication.Site{Goal: goal, Rate: l.demand.Rate(now), Missed: l.missed.Rate(now), Cost: l.roundTrip, Held: l.placed})
			leases = append(leases, l)
		}
	}
	for i, chosen := range replication.Place(sites) {
		if l := leases[i]; l != nil {
			// Pushes go on until its next visit, where it hears that they end.
			l.subscribed, l.placed = l.subscribed || l.placed, chosen
		}
	}
}

// heed notes what a home says about copies.
func (s *Spreader) heed(home keys.Domain, id target.ID, welcome wire.Welcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tie(id, home)
	t.asked, t.copies = time.Time{}, nil
	if welcome.Asked {
		t.asked = s.Clock().Add(s.term())
	}
	for _, domain := range welcome.Copies[:min(len(welcome.Copies), wire.MaxIntroduced)] {
		if domain.Check() == nil {
			t.copies = append(t.copies, domain)
		}
	}
}
