package tables

import (
	"cmp"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
)

// BehindFor is how long a list is kept that has no room for its news, which may
// be a removal of what it has.
const BehindFor = 24 * time.Hour

// CachedWeight is what an entry takes of its list's lease: nothing unless it is
// the cache's, and otherwise as if it shared its TISM with no other.
func (tx *Tx) CachedWeight(e Entry) int64 {
	if e.Payer != CachePayer {
		return 0
	}
	var h Hold
	if len(e.Entry.Box) > 0 {
		stored, _ := Holds.Get(tx.Tx, HoldKey(e.Entry.Pointer.TISM, CachePayer))
		h = Hold{Weight: stored.Weight, Size: stored.Size}.Plus(1, e.Extent)
	}
	return e.Entry.Weight() + h.Cost()
}

// Tally changes how much of a list's lease is in use.
func (tx *Tx) Tally(id target.ID, change int64) { tx.CacheBook().Tally(id, change) }

// roomFor returns an error unless an arrival from another replica has room: in
// its payer's quota or, for a cached list, in the cache and in the list's lease.
func (tx *Tx) roomFor(a *Arrival) error {
	if a.Payer != CachePayer {
		return tx.Fits(a, Urgency(a.target.Kept()), Yours)
	}
	id, need := a.Item.Entry.Target, a.Item.Entry.Weight()
	if t := a.Item.TISM; t != nil {
		need += Hold{Weight: t.Weight(), Size: t.Size}.Plus(1, a.Extent).Cost()
	}
	book, err := tx.CacheBook(), tx.Afford(CachePayer, tx.Cost(a), Ordinary, Yours)
	if err == nil && (book.Fits(id, need) || book.AskList(tx.TenantFor(id), id, need)) {
		return nil
	}
	if tx.strikesAny(a.Item.Entry.Header) {
		book.Doom(id, tx.Now) // That is the other way to carry out a removal.
	} else {
		book.Doom(id, tx.Now.Add(BehindFor))
	}
	return NoTurn(cmp.Or(err, tx.CacheFull()))
}

// strikesAny reports whether an entry removes a post that is here.
func (tx *Tx) strikesAny(h target.Header) bool {
	return h.Retracts != nil && Spots.Any(tx.Tx, EntryKey(h.Target, h.Spot())) ||
		slices.ContainsFunc(h.Victims(), func(victim target.EntryID) bool {
			e, _ := Entries.Get(tx.Tx, victim[:])
			return len(e.Entry.Box) > 0 && e.Entry.Target == h.Target
		})
}

// AdoptList asks for a lease on a list that was kept here until now. Without
// one, it goes at once.
func (tx *Tx) AdoptList(id target.ID) {
	if Followers.Any(tx.Tx, id[:]) && tx.Used(CachePayer) <= tx.CacheSize {
		tx.CacheBook().AskList(tx.TenantFor(id), id, 0)
	}
}

// tendCache does what the book asked to be reminded of. Of a list whose time is up
// it deletes some entries, and comes back for the rest. The charter and its followers stay.
func (tx *Tx) tendCache(key kv.Key) {
	const step = 500
	id, ended := tx.CacheBook().Tend(key)
	if !ended {
		return
	}
	t, _ := Targets.Get(tx.Tx, id[:])
	doomed := tx.oldest(id, step)
	for _, entryID := range doomed {
		tx.DropEntry(&t, entryID)
	}
	if len(doomed) == step {
		tx.Schedule(tx.Now+1, tendCache, key)
	}
}
