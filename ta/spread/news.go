package spread

import (
	"slices"
	"sync"

	"example.org/ums/replication"
	"example.org/ums/ta/store"
	"example.org/ums/target"
)

// inbox has the targets whose charters have changed, and are yet to be reviewed.
type inbox struct {
	mu      sync.Mutex // guards changed
	changed []target.ID
	ready   chan struct{}
}

// Notice hears of a commit. It never waits for the disk or the network.
func (s *Spreader) Notice(changes store.Changes) {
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
	for _, arrived := range changes.Entries {
		if c := s.circles[arrived.Target]; c != nil {
			s.pass(c, arrived)
		}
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

// pass tells those neighbours of a new entry whom the strategy wants told. The
// other keepers always are, in case the poster does not reach them.
func (s *Spreader) pass(c *circle, arrived store.Arrived) {
	actions, now := s.on(c, replication.Received), s.Clock()
	spread := actions.Has(replication.SpreadEntry)
	for domain := range c.ties {
		switch {
		case domain == arrived.From:
		case c.home && actions.Has(replication.PushEntry) && !slices.Contains(c.homes, domain):
			s.push(domain, arrived) // The owner's agent, to which no poster delivers.
		case spread && !s.neighbours[domain].down() && !slices.Contains(c.keepers, domain):
			s.atOnce(domain, c.id)
		case spread || c.keeper:
			s.soon(domain, c.id)
		}
	}
	for domain, l := range c.carriers {
		switch {
		case domain == arrived.From || !l.live(now):
		case actions.Has(replication.PushEntry) && l.subscriber(now):
			s.push(domain, arrived)
		case spread && c.ties[domain] == nil && !s.neighbour(domain).down():
			s.atOnce(domain, c.id)
		case spread:
			s.soon(domain, c.id)
		}
	}
	if arrived.Large && c.keeper {
		s.haul(c)
	} else if arrived.Large {
		s.stockOne(c, arrived.Entry)
	}
}
