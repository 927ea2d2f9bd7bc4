package spread

import (
	"context"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// heed notes what a home tells a carrier about copies.
func (s *Spreader) heed(home keys.Domain, id target.ID, welcome wire.Welcome) {
	var moved bool
	s.locked(func() {
		c, t := s.circles[id], s.tie(id, home)
		t.asked, t.copies = time.Time{}, s.introduced(welcome.Copies)
		if welcome.Asked {
			t.asked = s.Clock().Add(s.term())
		}
		if c == nil {
			return
		}
		was := c.standIn()
		if t.standIn = ""; len(s.introduced([]keys.Domain{welcome.StandIn})) > 0 && !slices.Contains(c.keepers, welcome.StandIn) {
			t.standIn = welcome.StandIn
		}
		if moved = c.standIn() != was; !welcome.Asked && s.Clock().Sub(c.read) < onlineFor {
			s.measure(home, t, s.introduced(welcome.Peers))
		}
	})
	if moved {
		s.Review(id)
	}
}

// introduced returns as many of the agents that a neighbour names as are heeded.
func (s *Spreader) introduced(domains []keys.Domain) []keys.Domain {
	return slices.DeleteFunc(s.others(domains[:min(len(domains), wire.MaxIntroduced)]), func(d keys.Domain) bool { return d.Check() != nil })
}

// measure leaves a tie with the nearest of its home's peers so far, and times the
// trip to one more, by a meeting about nothing. However many a home names, it can
// have only a few dialled in an interval.
func (s *Spreader) measure(home keys.Domain, t *tie, peers []keys.Domain) {
	if t.near.Domain != "" {
		peers = append(peers, t.near.Domain)
	}
	t.near = wire.Near{}
	for _, domain := range peers {
		if n := s.neighbours[domain]; n != nil && n.roundTrip != 0 && n.retry == 0 {
			if trip := uint32(max(n.roundTrip.Microseconds(), 1)); t.near.Domain == "" || trip < t.near.RoundTrip {
				t.near = wire.Near{Domain: domain, RoundTrip: trip}
			}
		}
	}
	untimed := slices.IndexFunc(peers, func(d keys.Domain) bool {
		return s.neighbours[d] == nil || time.Since(s.neighbours[d].tried) > s.term()/2
	})
	if n := s.neighbour(home); untimed >= 0 && time.Since(n.measured) > s.Interval/wire.MaxIntroduced {
		n.measured = time.Now()
		s.probes.do(&s.crew, home, func() error {
			_, err := s.meet(s.ctx, peers[untimed], nil)
			return err
		})
	}
}

// standIn returns the agent that a home has sent this carrier's look-ups to, if any.
func (c *circle) standIn() keys.Domain {
	for _, home := range c.homes {
		if t := c.ties[home]; t != nil && t.standIn != "" {
			return t.standIn
		}
	}
	return ""
}

// current reports whether this agent stands in for a home that keeps it in step.
func (s *Spreader) current(c *circle) bool {
	t := c.ties[c.patron]
	return t != nil && !t.behind && t.asked.After(s.Clock()) && !s.neighbours[c.patron].down()
}

// askStandIns has the stand-ins answer the look-ups that they can, and returns the
// rest. The homes are visited a moment later all the same, with no reader waiting,
// so that a stand-in cannot hold entries back.
func (s *Spreader) askStandIns(ctx context.Context, ids []target.ID) (rest []target.ID) {
	questions := map[target.ID]question{}
	s.locked(func() {
		for _, id := range ids {
			c := s.circles[id]
			if c == nil || s.asked(c, s.Clock()) {
				continue
			}
			if domain := c.standIn(); c.ties[domain] != nil && c.ties[domain].standing == sound {
				questions[id] = question{s.atOnce(domain, id), domain, doubtful, time.Now()}
				for _, home := range c.homes {
					s.soon(home, id)
				}
			}
		}
	})
	for _, id := range ids {
		q, asked := questions[id]
		if !asked || q.hear(ctx, true) != nil {
			rest = append(rest, id)
		}
		if asked && !q.ended() {
			s.locked(func() { s.tie(id, q.domain).standing = silent })
		}
	}
	return rest
}
