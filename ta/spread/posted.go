package spread

import (
	"sync"

	"example.org/ums/replication"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/intake"
	"example.org/ums/target"
)

// maxPosted bounds the weight of each generation of [posted].
const maxPosted = 4 << 20

// posted has the latest items that users here posted to targets carried here, so
// that they need not come back over the link once a home lists them.
type posted struct {
	mu         sync.Mutex // guards all
	young, old map[target.EntryID]target.Item
	weight     int64 // of young
}

func (p *posted) add(item target.Item) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.weight += item.Weight(); p.young == nil || p.weight > maxPosted {
		p.young, p.old, p.weight = map[target.EntryID]target.Item{}, p.young, item.Weight()
	}
	p.young[item.Entry.ID()] = item
}

// split hands over the items that it has among some entries of a target, and
// returns the other entries.
func (p *posted) split(id target.ID, entries []target.EntryID) (found []target.Item, rest []target.EntryID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range entries {
		item, ok := p.young[entry]
		if !ok {
			item, ok = p.old[entry]
		}
		if ok && item.Entry.Target == id {
			delete(p.young, entry)
			delete(p.old, entry)
			found = append(found, item)
		} else {
			rest = append(rest, entry)
		}
	}
	return found, rest
}

// Posting hears of posts before they are queued. It returns what to call once
// they are, which lists them here at once where the strategy says so.
func (s *Spreader) Posting(posts []intake.Post) (queued func()) {
	listed := map[target.ID][]target.Item{}
	var awaited []target.Item
	s.locked(func() {
		for _, post := range posts {
			switch c := s.circles[post.Item.Entry.Target]; {
			case c == nil || c.home || !post.Verified:
			case replication.OnList(c.terms.Strategy, replication.Event{Occasion: replication.Posted, Readers: c.readers}).Has(replication.KeepList):
				listed[c.id] = append(listed[c.id], post.Item)
			default:
				awaited = append(awaited, post.Item)
			}
		}
	})
	for _, item := range awaited {
		s.posted.add(item)
	}
	return func() {
		for id, items := range listed {
			// The queue has them, so they come by way of a home if this fails.
			if _, err := store.Do(s.Store, copies.Take{Target: id, From: s.Domain, Items: items}); err != nil {
				s.Log.Debug("cannot list a post ahead of its delivery", "target", id, "error", err)
			}
		}
	}
}
