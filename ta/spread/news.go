package spread

import (
	"slices"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/store/tables"
	"example.org/ums/target"
)

// inbox has the targets whose charters have changed, and are yet to be reviewed.
type inbox struct {
	mu      sync.Mutex // guards changed
	changed []target.ID
	ready   chan struct{}
}

// Notice hears of a commit. It never waits for the disk or the network.
func (s *Spreader) Notice(changes tables.Changes) {
	if len(changes.Policies) > 0 {
		s.news.mu.Lock()
		s.news.changed = append(s.news.changed, changes.Policies...)
		s.news.mu.Unlock()
		select {
		case s.news.ready <- struct{}{}:
		default:
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	arrivals := map[*circle][]tables.Arrived{}
	for _, arrived := range changes.Entries {
		if c := s.circles[arrived.Target]; c != nil {
			arrivals[c] = append(arrivals[c], arrived)
		}
	}
	for c, some := range arrivals {
		s.pass(c, some)
		s.note(c, some)
	}
}

func (s *Spreader) readNews() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.news.ready:
		}
		s.news.mu.Lock()
		changed := s.news.changed
		s.news.changed = nil
		s.news.mu.Unlock()
		for _, id := range changed {
			s.Review(id)
		}
	}
}

// pass tells those neighbours of new entries whom the strategy wants told. The
// other keepers always are, in case the poster does not reach them.
func (s *Spreader) pass(c *circle, arrivals []tables.Arrived) {
	actions, now := s.on(c, replication.Received), s.Clock()
	push, spread := actions.Has(replication.PushEntry), actions.Has(replication.SpreadEntry)
	news := func(to keys.Domain) bool {
		return slices.ContainsFunc(arrivals, func(a tables.Arrived) bool { return a.From != to })
	}
	for domain := range c.ties {
		switch {
		case !news(domain):
		case c.home && push && !s.neighbours[domain].down():
			s.push(c, domain, arrivals)
		case spread && !s.neighbours[domain].down() && !slices.Contains(c.keepers, domain):
			s.atOnce(domain, c.id)
		case spread || c.keeper:
			s.soon(domain, c.id)
		}
	}
	if !push && !spread {
		return
	}
	for domain, l := range c.carriers {
		switch {
		case !l.live(now) || !news(domain):
		case push && l.subscriber(now):
			s.push(c, domain, arrivals)
		case spread && c.ties[domain] == nil && !s.neighbour(domain).down():
			s.atOnce(domain, c.id)
		case spread:
			s.soon(domain, c.id)
		}
	}
}

// note counts new entries, and sees to their large bodies.
func (s *Spreader) note(c *circle, arrivals []tables.Arrived) {
	for _, arrived := range arrivals {
		if arrived.From != "" {
			c.copied++
		}
		if arrived.Large && c.keeper {
			s.haul(c)
		} else if arrived.Large {
			s.stockOne(c, arrived.Entry)
		}
	}
}
