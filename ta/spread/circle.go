package spread

import (
	"errors"
	"slices"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// onlineFor is how long a reader counts as online after a look-up. A device that
// keeps in step makes one every few seconds.
const onlineFor = time.Minute

// circle is what is known of one target's replicas.
type circle struct {
	id target.ID
	// What the store said at the last review.
	policy keys.Hash
	terms  target.Terms
	// homes and keepers leave this agent out. The keepers are the homes and the
	// owner's agent, and for one of those, also the former homes.
	homes, keepers []keys.Domain
	home, keeper   bool
	// place is how many of homes come before this agent in the policy.
	place   int
	readers int
	// patron is the home that this agent stands in for, if any.
	patron keys.Domain
	// rumoured are visited for their policy alone, and no reader waits for that.
	rumoured []keys.Domain

	// ties are the neighbours that this agent visits of its own accord.
	ties map[keys.Domain]*tie
	// carriers are those that have visited it with a grant.
	carriers map[keys.Domain]*lease
	// appointed are the peers that stand in for this agent.
	appointed map[keys.Domain]*appointment

	read   time.Time // of the last look-up here
	demand replication.Demand
	// stocked is set while every body that the list names has been seen to.
	stocked      bool
	restockAt    time.Time
	restockPause time.Duration
	// unstocked are the new entries with large bodies; rescan stands for all.
	unstocked []target.EntryID
	rescan    bool
	// turn is taken to pull, so that an entry seldom comes from two neighbours.
	turn slots
	// lead is the visit of a look-up that the pulls from others give way to.
	lead question
	// copied counts the entries that have come from neighbours.
	copied int
}

func hashOf(c *target.Charter) keys.Hash { return keys.Sum("policy digest", codec.Encode(c.Policy)) }

// on asks the strategy what to do. The caller holds mu.
func (s *Spreader) on(c *circle, occasion replication.Occasion) replication.Actions {
	return replication.OnList(c.terms.Strategy, s.event(c, occasion))
}

func (s *Spreader) event(c *circle, occasion replication.Occasion) replication.Event {
	now := s.Clock()
	return replication.Event{
		Occasion: occasion, AtHome: c.keeper, Readers: c.readers,
		Online: now.Sub(c.read) < onlineFor, Asked: s.asked(c, now),
	}
}

// asked reports whether the homes keep the copy here current. All that answer
// must say so, or one could hold entries back from the readers here.
func (s *Spreader) asked(c *circle, now time.Time) (asked bool) {
	for _, home := range c.homes {
		switch t := c.ties[home]; {
		case t == nil || s.neighbours[home].down():
		case t.behind || !t.asked.After(now):
			return false
		default:
			asked = true
		}
	}
	return asked
}

// Review looks again at whom a target is shared with.
func (s *Spreader) Review(id target.ID) {
	if _, err := s.review(id); err != nil && !errors.Is(err, wire.NotFound) {
		s.Log.Error("cannot read a target", "target", id, "error", err)
	}
}

// review returns the target as the store has it now, and brings its circle into line.
func (s *Spreader) review(id target.ID) (copies.Copy, error) {
	s.planning.Lock()
	defer s.planning.Unlock()
	here, err := copies.Of(s.Store, id)
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.circles[id]
	switch {
	case err == nil && (c != nil || len(s.others(here.Sources())) > 0):
		s.update(s.circleOf(id), here)
	case c != nil && errors.Is(err, wire.NotFound):
		s.retie(c, nil)
		for domain := range c.carriers {
			s.endLease(c, domain)
		}
		delete(s.circles, id)
	}
	return here, err
}

func (s *Spreader) circleOf(id target.ID) *circle {
	if s.circles[id] == nil {
		s.circles[id] = &circle{
			id: id, turn: make(slots, 1),
			ties: map[keys.Domain]*tie{}, carriers: map[keys.Domain]*lease{}, appointed: map[keys.Domain]*appointment{},
		}
	}
	return s.circles[id]
}

func (s *Spreader) update(c *circle, here copies.Copy) {
	homes := here.Charter.Policy.Homes()
	c.home, c.keeper = here.AtHome(), here.Kept()
	if c.homes, c.keepers = s.others(homes), s.others(here.Keepers()); c.keeper {
		c.keepers = s.others(here.Sources())
	}
	c.terms, c.readers, c.patron = here.Charter.Policy.Terms, here.Readers, here.Patron(s.now())
	if c.place = slices.Index(homes, s.Domain); c.place < 0 {
		c.place = len(homes)
	}
	var wanted []keys.Domain
	switch {
	case here.Leaving() && here.Grant == nil: // It hands over, and takes nothing.
	case here.Awaited && here.Grant == nil: // It is copied with the rest of its account.
	case c.keeper:
		wanted = c.keepers
	case here.Grant != nil && s.on(c, replication.Tick).Has(replication.ExchangeList):
		wanted = s.others(slices.Concat(homes, here.Carriers))
	case here.Grant != nil && c.standIn() != "":
		wanted = s.others(append(homes, c.standIn()))
	case here.Grant != nil:
		wanted = c.homes
	case c.patron != "":
		wanted = []keys.Domain{c.patron}
	}
	c.rumoured = here.Rumoured(s.now())
	s.retie(c, append(slices.Clip(wanted), c.rumoured...))
	if policy := hashOf(&here.Charter); policy != c.policy {
		first := c.policy == keys.Hash{}
		c.policy, c.stocked = policy, false
		for _, t := range c.ties {
			t.settled = [2]wire.Digest{}
		}
		if !first {
			s.tellAll(c)
		}
	}
}

// tellAll has the neighbours hear of a new policy. Carriers that nothing is
// pushed to find out when their readers next look.
func (s *Spreader) tellAll(c *circle) {
	for domain := range c.ties {
		s.soon(domain, c.id)
	}
	exchanged, now := s.on(c, replication.Tick).Has(replication.ExchangeList), s.Clock()
	for domain, l := range c.carriers {
		if exchanged || l.subscriber(now) {
			s.soon(domain, c.id)
		}
	}
}

// others returns the domains but this agent's, once each and in their order.
func (s *Spreader) others(domains []keys.Domain) (rest []keys.Domain) {
	for _, domain := range domains {
		if domain != s.Domain && !slices.Contains(rest, domain) {
			rest = append(rest, domain)
		}
	}
	return rest
}

// Holders returns the agents besides its homes that are likely to have a
// target's large bodies.
func (s *Spreader) Holders(id target.ID) (holders []keys.Domain) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.circles[id]; c != nil {
		for domain, t := range c.ties {
			holders = append(append(holders, domain), t.copies...)
		}
		exchanged, now := s.on(c, replication.Tick).Has(replication.ExchangeList), s.Clock()
		holders = append(holders, c.some("", func(l *lease) bool { return exchanged || l.holds(now) })...)
		holders = slices.DeleteFunc(s.others(holders), func(d keys.Domain) bool { return slices.Contains(c.homes, d) })
	}
	return holders[:min(len(holders), wire.MaxIntroduced)]
}
