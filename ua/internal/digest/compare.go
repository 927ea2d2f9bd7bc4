package digest

import (
	"slices"

	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

// history is what one chain of targets has done with one message.
type history struct {
	// first is its earliest post, and listed those that still bring it, oldest first.
	first   target.EntryID
	listed  []replica.Listing
	removed bool
}

func (h history) takenOut() bool { return h.removed && len(h.listed) == 0 }

func historyIn(links []target.ID, fates map[target.ID][]replica.Fate) (h history, had bool) {
	for _, link := range links {
		for _, fate := range fates[link] {
			if h.removed = h.removed || fate.Removed; !had {
				h.first, had = fate.Entry, true
			}
			if fate.Stands {
				h.listed = append(h.listed, fate.Listing)
			}
		}
	}
	return h, had
}

func originKey(digest target.ID, message tism.ID) state.Key {
	return state.Key{Row: message[:], Column: digest.String()[:16]}
}

// comparison is a plan in the making.
type comparison struct {
	Plan
	tx      outbox.Tx
	id      target.ID
	links   []target.ID
	sources []source
	charter target.Charter
	remove  []replica.Listing
}

// compare leaves a message stirred for as long as the digest lacks it.
func (c *comparison) compare(message tism.ID) {
	fates := c.tx.Fates(c.id, message)
	if here, had := historyIn(c.links, fates); had {
		c.reconsider(message, here.listed, fates)
	} else if addition, ok := c.offer(message, fates); ok {
		c.Add = append(c.Add, addition)
		return
	}
	c.tx.Calm(c.id, message)
}

// offer goes by the source that had a message first, so that a copy in another
// digest cannot bring back what was retracted.
func (c *comparison) offer(message tism.ID, fates map[target.ID][]replica.Fate) (Addition, bool) {
	var earliest history
	var from target.ID
	for _, s := range c.sources {
		if there, had := historyIn(s.links, fates); had && s.takes() && (from == target.ID{} || there.first.Compare(earliest.first) < 0) {
			earliest, from = there, s.Source
		}
	}
	for _, l := range earliest.listed {
		if fits(c.tx, &c.charter, message, l.Entry) {
			return Addition{message, l.Home, l.Entry, from}, true
		}
	}
	return Addition{}, false
}

// reconsider finds which of the digest's posts of a message are to go.
func (c *comparison) reconsider(message tism.ID, listed []replica.Listing, fates map[target.ID][]replica.Fate) {
	origin, _ := origins.Get(c.tx.State, originKey(c.id, message))
	at := slices.IndexFunc(c.sources, func(s source) bool { return s.Source == origin })
	if at < 0 || len(listed) == 0 {
		return
	}
	switch there, _ := historyIn(c.sources[at].links, fates); {
	case !there.takenOut():
		// Devices that met it in different sources have each made an entry. The first stays.
		listed = listed[1:]
	case len(c.tx.Listings(message)) <= len(listed):
		c.tx.LogDeletion(message, true) // or a device that had filed it would rescue it
	}
	c.remove = append(c.remove, listed...)
}

func (c *comparison) prune() {
	victims := map[target.ID][]target.EntryID{}
	for _, l := range c.remove {
		victims[l.Target] = append(victims[l.Target], l.Entry)
	}
	for id, some := range victims {
		if link, ok := c.tx.Held(id); ok && link.Owns() {
			c.tx.Remove(link.Access, some)
		}
	}
}
