package router

import (
	"maps"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/router/table"
	"example.org/ums/ta/router/trail"
	"example.org/ums/ta/wire"
)

// neighbour is another agent as a face of the table. It outlasts its links, so that
// its counts run from the router's start.
type neighbour struct {
	domain      keys.Domain
	key         keys.Public
	up          bool
	sent, taken wire.Traffic
}

// links is the router as its tree sees it.
type links struct{ *Router }

func (r links) Up(domain keys.Domain) {
	key, err := r.linkedKey(domain)
	if err != nil {
		r.config.Tree.Shunned(domain)
		return
	}
	r.lock()
	defer r.unlock()
	if r.neighbours[domain] == nil {
		r.neighbours[domain] = &neighbour{domain: domain}
	}
	n := r.neighbours[domain]
	n.key, n.up = key, true
	r.table.Join(face{neighbour: n}, table.Neighbour)
}

func (r links) Down(domain keys.Domain) {
	r.lock()
	defer r.unlock()
	if n := r.neighbours[domain]; n != nil {
		n.up = false
		r.table.Leave(face{neighbour: n})
	}
}

// Frame ends a link whose frame is refused, since the two ends no longer agree on
// what it carries. They start afresh on the next.
func (r links) Frame(domain keys.Domain, data []byte) {
	var frame wire.Frame
	err := codec.DecodeLoose(data, &frame)
	if err == nil {
		r.slow(domain, frame)
		err = r.receive(domain, frame)
	}
	if err != nil {
		r.config.Log.Warn("a neighbour sent what the router cannot take; its link starts afresh", "peer", domain, "error", err)
		r.config.Tree.Shunned(domain)
	}
}

// slow holds a neighbour to its rates. It is never refused, since it speaks for many.
func (r *Router) slow(domain keys.Domain, frame wire.Frame) {
	m := r.meters.of(Party{Agent: domain})
	g, cost := m.filters, 1
	switch {
	case frame.Publication != nil:
		g, cost = m.events, eventCost(frame.Publication)
	case frame.Query != nil:
		g = m.queries
	case frame.Route != nil:
		cost = max(1, table.Weigh(frame.Route.Filter))
	}
	_ = g.WaitN(r.ctx, cost) // It fails only when the router stops.
}

func (r *Router) receive(domain keys.Domain, frame wire.Frame) error {
	r.lock()
	defer r.unlock()
	n := r.neighbours[domain]
	if n == nil || !n.up {
		return nil
	}
	count(&n.taken, frame)
	if q := frame.Query; q != nil {
		q.Trail = r.marker.Push(q.Trail, trail.Step{Peer: n.key}, r.config.Clock())
	}
	return r.table.Receive(face{neighbour: n}, frame)
}

func (r *Router) send(to *neighbour, frame wire.Frame) {
	if r.config.Tree.Send(to.domain, codec.Encode(frame)) {
		count(&to.sent, frame)
	}
}

func count(t *wire.Traffic, frame wire.Frame) {
	if frame.Publication != nil {
		t.Events++
	} else if frame.Query != nil {
		t.Queries++
	}
}

// Status returns what the router holds now, and what has crossed its links.
func (r *Router) Status() wire.Routing {
	r.mu.Lock()
	defer r.mu.Unlock()
	status := wire.Routing{Sessions: len(r.sessions)}
	for _, s := range r.sessions {
		s.addTo(&status.Own)
		status.Own.Standing += len(s.standing)
	}
	for _, c := range r.stands {
		c.addTo(&status.Own)
	}
	for _, domain := range slices.Sorted(maps.Keys(r.neighbours)) {
		n := r.neighbours[domain]
		load := r.table.Load(face{neighbour: n})
		status.Links = append(status.Links, wire.RoutedLink{
			Domain: domain, Up: n.up, Sent: n.sent, Taken: n.taken, Passed: load.Passed, Greedy: load.Greedy,
			Held: wire.FilterCounts{Subscriptions: load.Subscriptions, Offers: load.Offers, Standing: load.Standing},
		})
	}
	return status
}

func (c *client) addTo(counts *wire.FilterCounts) {
	for wish := range c.routes {
		if wish.offer {
			counts.Offers++
		} else {
			counts.Subscriptions++
		}
	}
}
