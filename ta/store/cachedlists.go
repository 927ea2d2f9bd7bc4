package store

import (
	"cmp"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// behindFor is how long a list is kept that has no room for its news, which may
// be a removal of what it has.
const behindFor = 24 * time.Hour

// cachedWeight is what an entry takes of its list's lease: nothing unless it is
// the cache's, and otherwise as if it shared its TISM with no other.
func (tx *tx) cachedWeight(e entry) int64 {
	if e.Payer != cachePayer {
		return 0
	}
	var h hold
	if len(e.Entry.Box) > 0 {
		stored, _ := holds.Get(tx.Tx, holdKey(e.Entry.Pointer.TISM, cachePayer))
		h = hold{Weight: stored.Weight, Size: stored.Size}.plus(1, e.Extent)
	}
	return e.Entry.Weight() + h.cost()
}

// tally changes how much of a list's lease is in use.
func (tx *tx) tally(id target.ID, change int64) { tx.cacheBook().Tally(id, change) }

// roomFor returns an error unless an arrival from another replica has room: in
// its payer's quota or, for a cached list, in the cache and in the list's lease.
func (tx *tx) roomFor(a *arrival) error {
	if a.payer != cachePayer {
		return tx.fits(a, urgency(a.target.Kept()), yours)
	}
	id, need := a.item.Entry.Target, a.item.Entry.Weight()
	if t := a.item.TISM; t != nil {
		need += hold{Weight: t.Weight(), Size: t.Size}.plus(1, a.extent).cost()
	}
	book, err := tx.cacheBook(), tx.afford(cachePayer, tx.cost(a), ordinary, yours)
	if err == nil && (book.Fits(id, need) || book.AskList(tx.tenantFor(id), id, need)) {
		return nil
	}
	if tx.strikesAny(a.item.Entry.Header) {
		book.Doom(id, tx.now) // That is the other way to carry out a removal.
	} else {
		book.Doom(id, tx.now.Add(behindFor))
	}
	return noTurn(cmp.Or(err, tx.cacheFull()))
}

// strikesAny reports whether an entry removes a post that is here.
func (tx *tx) strikesAny(h target.Header) bool {
	return h.Retracts != nil && spots.Any(tx.Tx, removedKey(h.Target, h.Spot())) ||
		slices.ContainsFunc(h.Victims(), func(victim target.EntryID) bool {
			e, _ := entries.Get(tx.Tx, victim[:])
			return len(e.Entry.Box) > 0 && e.Entry.Target == h.Target
		})
}

// adoptList asks for a lease on a list that was kept here until now. Without
// one, it goes at once.
func (tx *tx) adoptList(id target.ID) {
	if followers.Any(tx.Tx, id[:]) && tx.used(cachePayer) <= tx.cache {
		tx.cacheBook().AskList(tx.tenantFor(id), id, 0)
	}
}

// tendCache does what the book asked to be reminded of. Of a list whose time is up
// it deletes some entries, and comes back for the rest. The charter and its followers stay.
func (tx *tx) tendCache(key kv.Key) {
	const step = 500
	id, ended := tx.cacheBook().Tend(key)
	if !ended {
		return
	}
	t, _ := targets.Get(tx.Tx, id[:])
	doomed := tx.oldest(id, step)
	for _, entryID := range doomed {
		tx.dropEntry(&t, entryID)
	}
	if len(doomed) == step {
		tx.schedule(tx.now+1, tendCache, key)
	}
}

// UseList renews the lease on a list, if it is cached and that is due.
func (s *Store) UseList(tenant Tenant, id target.ID) error {
	return s.useLists(tenant, func(*tx) []target.ID { return []target.ID{id} })
}

// UseFollowed is UseList for all that an account follows.
func (s *Store) UseFollowed(name keys.Name) error {
	return s.useLists(AccountTenant(name), func(tx *tx) []target.ID { return tx.followed(name) })
}

func (s *Store) useLists(tenant Tenant, used func(*tx) []target.ID) error {
	due, err := read(s, func(tx *tx) ([]target.ID, error) {
		return slices.DeleteFunc(used(tx), func(id target.ID) bool { return !tx.cacheBook().ListDue(id) }), nil
	})
	for some := range slices.Chunk(due, wire.MaxItems) {
		if err == nil {
			_, err = Do(s, RenewLists{tenant, some})
		}
	}
	return err
}

// RenewLists asks for new leases on cached lists. One that must wait its turn is
// no error, since the old one stands meanwhile.
type RenewLists struct {
	Tenant Tenant
	Lists  []target.ID
}

func (c RenewLists) apply(tx *tx) (wire.Nothing, error) {
	for _, id := range c.Lists {
		if book := tx.cacheBook(); book.ListDue(id) {
			book.AskList(c.Tenant, id, 0)
		}
	}
	return wire.Nothing{}, nil
}
