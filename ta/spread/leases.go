package spread

import (
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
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
	// Otherwise sentTo may be the peer that is to answer its look-ups.
	placed bool
	sentTo keys.Domain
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
	var entitled tism.Time
	if visit.Grant != nil {
		entitled = visit.Grant.Expires
	}
	if a := c.appointed[domain]; a != nil {
		entitled, l.placed = max(entitled, a.until), l.placed || a.wanted
	}
	l.heard, l.until, l.subscribed = s.now(), min(s.now().Add(s.term()), entitled), visit.Subscribe
	l.demand.Add(int(visit.LookUps), s.Clock())
	if !l.placed && l.sentTo == "" {
		l.missed.Add(int(visit.LookUps), s.Clock())
	}
	if visit.RoundTrip != 0 {
		l.roundTrip = min(time.Duration(visit.RoundTrip)*time.Microsecond, patience)
	}
	if visit.RoundTrip != 0 && !l.placed {
		l.near = visit.Near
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
