package presence

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// remembered is how many of the latest posts are known again, at least.
const remembered = 1 << 15

// spread queues posts for all who listen to their target, but for the agent that
// they came from. It returns the agents for which someone must now call next
// until that returns nothing.
func (h *hall) spread(id target.ID, items []target.Item, from keys.Domain) (idle []keys.Domain) {
	h.mu.Lock()
	defer h.mu.Unlock()
	fresh := h.fresh(items)
	if len(fresh) == 0 {
		return nil
	}
	served := map[keys.Domain]bool{from: true}
	for key := range h.seats[id] {
		var q *queue
		switch s := h.seat(id, key); {
		case s == nil || !s.listens:
			continue
		case key.Agent == "":
			close(s.news)
			q, s.news = &s.heard, make(chan struct{})
		case served[key.Agent]:
			continue
		default:
			if served[key.Agent] = true; h.onward[key.Agent] == nil {
				h.onward[key.Agent], idle = &queue{buffered: &h.buffered}, append(idle, key.Agent)
			}
			q = h.onward[key.Agent]
		}
		for _, p := range fresh {
			q.add(p)
		}
	}
	return idle
}

// fresh returns the posts that are not repeats, and remembers them.
func (h *hall) fresh(items []target.Item) (fresh []parcel) {
	for _, item := range items {
		id := item.Entry.ID()
		if h.seen[id] || h.seenBefore[id] {
			continue
		}
		if len(h.seen) == remembered {
			h.seen, h.seenBefore = map[target.EntryID]bool{}, h.seen
		}
		h.seen[id], fresh = true, append(fresh, parcel{&item, h.clock()})
	}
	return fresh
}

// first returns as much of the start of a queue as fits one request.
func (q *queue) first() (items []target.Item) {
	for _, p := range wire.Fit(q.parcels, func(p parcel) int64 { return p.item.Weight() }) {
		items = append(items, *p.item)
	}
	return items
}

// next takes the posts that are to go to an agent in one request, which are for one target.
func (h *hall) next(to keys.Domain) []target.Item {
	h.mu.Lock()
	defer h.mu.Unlock()
	q := h.onward[to]
	q.dropStale(h.clock())
	items := q.first()
	if len(items) == 0 {
		delete(h.onward, to)
	} else if other := slices.IndexFunc(items, func(i target.Item) bool { return i.Entry.Target != items[0].Entry.Target }); other > 0 {
		items = items[:other]
	}
	q.dropTo(q.gone + uint64(len(items)))
	return items
}

// forsake drops what waits for an agent that is out of reach.
func (h *hall) forsake(agent keys.Domain) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.onward[agent].clear()
}

// heard returns what a device's seat has, and what is closed when it has more.
func (h *hall) heard(by Party, r wire.ListenRequest) (wire.Heard, <-chan struct{}, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.seat(r.Target, seatKey{by, r.Session})
	if s == nil || !s.listens {
		return wire.Heard{}, nil, wire.NotFound.Errorf("the server has no record that this device is listening")
	}
	s.heard.dropTo(r.After)
	s.heard.dropStale(h.clock())
	items := s.heard.first()
	return wire.Heard{Items: items, Next: s.heard.gone + uint64(len(items))}, s.news, nil
}
