package spread

import (
	"math/rand/v2"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/wire"
)

// seat is a site of the placement: a target at an agent. The home's has no domain.
type seat struct {
	circle *circle
	domain keys.Domain
}

// placement is what [replication.Place] is asked, and whom each site stands for.
type placement struct {
	sites []replication.Site
	seats []seat
	index map[seat]int
}

// site returns a seat's index, and adds it with these values if it is new.
func (p *placement) site(at seat, site replication.Site) int {
	if _, ok := p.index[at]; !ok {
		site.Goal = at.circle.terms.Strategy.Goal()
		p.index[at], p.sites, p.seats = len(p.sites), append(p.sites, site), append(p.seats, at)
	}
	return p.index[at]
}

func (s *Spreader) places(c *circle) bool {
	return c.home && s.on(c, replication.Tick).Has(replication.PlaceCopies)
}

// placeCopies has the strategy choose, for all the targets with a home here
// together, the carriers and linked peers that should hold a copy. A carrier
// hears at its next visit; a peer that is to stand in is appointed now.
func (s *Spreader) placeCopies() {
	linked := s.linkedPeers()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.offered = slices.Clone(linked)
	rand.Shuffle(len(s.offered), func(i, j int) { s.offered[i], s.offered[j] = s.offered[j], s.offered[i] })
	p, now := placement{index: map[seat]int{}}, s.Clock()
	for _, c := range s.circles {
		if s.places(c) {
			s.addSites(&p, c, linked, now)
			continue
		}
		clear(c.appointed)
		for _, l := range c.carriers {
			l.placed, l.sentTo = false, ""
		}
	}
	chosen, wanted := replication.Place(p.sites), map[seat]bool{}
	for i, at := range p.seats {
		l, site := at.circle.carriers[at.domain], p.sites[i]
		if l == nil {
			continue
		}
		// Pushes go on until its next visit, where it hears that they end.
		l.subscribed, l.placed, l.sentTo = l.subscribed || l.placed, chosen[i], ""
		if !chosen[i] && site.Detours() && chosen[site.Near.Site] {
			l.sentTo, wanted[p.seats[site.Near.Site]] = l.near.Domain, true
		}
	}
	s.appointAll(wanted)
}

func (s *Spreader) addSites(p *placement, c *circle, linked []keys.Domain, now time.Time) {
	p.site(seat{circle: c}, replication.Site{Rate: c.demand.Rate(now)})
	for domain, l := range c.carriers {
		if l.demand.Faded(now) {
			l.demand = replication.Demand{}
		}
		p.site(seat{c, domain}, replication.Site{Rate: l.demand.Rate(now), Missed: l.missed.Rate(now), Cost: l.roundTrip, Held: l.placed})
	}
	for domain, l := range c.carriers {
		peer := l.near.Domain
		if _, ok := slices.BinarySearch(linked, peer); ok && peer != domain && !slices.Contains(c.keepers, peer) {
			route := replication.Route{Site: p.site(seat{c, peer}, replication.Site{}), Cost: time.Duration(l.near.RoundTrip) * time.Microsecond}
			p.sites[p.index[seat{c, domain}]].Near = route
		}
	}
}

// linkedPeers returns those that may stand in, sorted. It spares the store if no
// target here has a use for them.
func (s *Spreader) linkedPeers() (linked []keys.Domain) {
	var wanted bool
	s.locked(func() {
		for _, c := range s.circles {
			wanted = wanted || s.places(c)
		}
	})
	for after := keys.Domain(""); wanted; {
		page, _ := peering.Peers(s.Store, after) // Without them, copies go to carriers alone.
		for _, peer := range page {
			if after = peer.Domain; peer.Linked {
				linked = append(linked, peer.Domain)
			}
		}
		wanted = len(page) > 0
	}
	slices.Sort(linked)
	s.locked(func() {
		linked = slices.DeleteFunc(linked, func(d keys.Domain) bool {
			return s.neighbours[d] != nil && time.Now().Before(s.neighbours[d].declines)
		})
	})
	return linked
}

// advise tells a carrier where the copies are, and where more could be. The
// caller holds mu.
func (s *Spreader) advise(c *circle, domain keys.Domain, l *lease, welcome *wire.Welcome) {
	now := s.Clock()
	welcome.Copies = c.some(domain, func(l *lease) bool { return l.holds(now) })
	if l == nil || welcome.Asked {
		return
	}
	if standIn := c.carriers[l.sentTo]; standIn != nil && standIn.holds(now) {
		welcome.StandIn = l.sentTo
	}
	for _, peer := range s.offered {
		if len(welcome.Peers) == wire.MaxIntroduced {
			break
		} else if peer != domain && !slices.Contains(c.keepers, peer) {
			welcome.Peers = append(welcome.Peers, peer)
		}
	}
}
