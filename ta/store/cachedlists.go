package store

import (
	"cmp"
	"fmt"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// cachedList is the lease on a cached list, and how much of it is in use.
type cachedList struct {
	Lease fair.Lease `cbor:"1,keyasint"`
	Used  int64      `cbor:"2,keyasint,omitempty"`
	// Doomed is set while the list is refused room, and is when it goes for that.
	// What it could not take may be a removal of what it has.
	Doomed tism.Time `cbor:"3,keyasint,omitempty"`
}

// end returns when the list's entries are deleted.
func (l cachedList) end() tism.Time { return min(l.Lease.Until, cmp.Or(l.Doomed, l.Lease.Until)) }

// putList stores a list's lease, and moves its deadline from where it was.
func (tx *tx) putList(id target.ID, list cachedList, was tism.Time) {
	if list.end() != was {
		tx.unschedule(was, endCachedList, id[:])
		tx.schedule(list.end(), endCachedList, id[:])
	}
	cachedLists.Put(tx.Tx, id[:], list)
}

func listKey(id target.ID) kv.Key { return kv.Join([]byte{listKind}, id[:]) }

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

// tally changes how much of a list's lease is in use. A list that has no lease
// is due to go at once.
func (tx *tx) tally(id target.ID, change int64) {
	if change == 0 {
		return
	}
	list, ok := cachedLists.Get(tx.Tx, id[:])
	was := list.end()
	if !ok {
		list.Lease.Until = tx.now
	}
	if list.Used += change; list.Used > 0 {
		tx.putList(id, list, was)
	} else {
		tx.forgetList(id, list)
	}
}

func (tx *tx) forgetList(id target.ID, list cachedList) {
	cachedLists.Delete(tx.Tx, id[:])
	tx.unschedule(list.end(), endCachedList, id[:])
	tx.giveBack(listKey(id), list.Lease)
}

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
	err := tx.growList(id, need, tx.cost(a))
	if err == nil {
		return nil
	}
	// Dropping the list is the other way to carry out a removal.
	if tx.strikesAny(a.item.Entry.Header) {
		tx.doomList(id, tx.now)
	} else {
		tx.doomList(id, tx.now.Add(behindFor))
	}
	return fmt.Errorf("%w: %w", err, errNoTurn)
}

// growList makes sure that a list's lease has room for more, and the cache for
// what that costs.
func (tx *tx) growList(id target.ID, more, cost int64) error {
	list, _ := cachedLists.Get(tx.Tx, id[:])
	if err := tx.afford(cachePayer, cost, ordinary, yours); err != nil || list.Used+more <= list.Lease.Size && list.Lease.Until > tx.now {
		return err
	}
	return tx.askList(tx.tenantFor(id), id, list, list.Used+more)
}

// strikesAny reports whether an entry removes a post that is here.
func (tx *tx) strikesAny(h target.Header) bool {
	return h.Retracts != nil && spots.Any(tx.Tx, removedKey(h.Target, h.Spot())) ||
		slices.ContainsFunc(h.Victims(), func(victim target.EntryID) bool {
			e, _ := entries.Get(tx.Tx, victim[:])
			return len(e.Entry.Box) > 0 && e.Entry.Target == h.Target
		})
}

// doomList has a list go by a time, unless it gets a new lease first.
func (tx *tx) doomList(id target.ID, at tism.Time) {
	if list, _ := cachedLists.Get(tx.Tx, id[:]); list.Used > 0 && (list.Doomed == 0 || at < list.Doomed) {
		was := list.end()
		list.Doomed = at
		tx.putList(id, list, was)
	}
}

// adoptList asks for a lease on a list that was kept here until now. Without
// one, it goes at once.
func (tx *tx) adoptList(id target.ID) {
	if list, _ := cachedLists.Get(tx.Tx, id[:]); list.Used > 0 && followers.Any(tx.Tx, id[:]) && tx.used(cachePayer) <= tx.cache {
		_ = tx.askList(tx.tenantFor(id), id, list, list.Used)
	}
}

// askList asks for some more than a list needs, so that few entries need to ask.
// If it must wait, it waits for enough to be worth the while.
func (tx *tx) askList(tenant Tenant, id target.ID, list cachedList, need int64) error {
	padded := func(by int64) int64 {
		return max(need, min(need+max(need/8, min(by, tx.cache/256)), tx.cacheLimits().MaxSize))
	}
	return tx.ask(fair.Put{Client: tenant, Key: listKey(id), Size: padded(16 << 10), Replaces: list.Lease}, padded(wire.MaxWeight))
}

func (tx *tx) grantList(id target.ID, lease fair.Lease) bool {
	list, listed := cachedLists.Get(tx.Tx, id[:])
	if t, ok := targets.Get(tx.Tx, id[:]); !listed && (!ok || t.Kept()) {
		return false
	}
	tx.putList(id, cachedList{Lease: lease, Used: list.Used}, list.end())
	return true
}

// endCachedList deletes some entries of a list whose lease has ended, and comes
// back for the rest. The charter and its followers stay.
func (tx *tx) endCachedList(id target.ID) {
	const step = 500
	list, ok := cachedLists.Get(tx.Tx, id[:])
	if !ok || list.end() > tx.now {
		return
	}
	t, _ := targets.Get(tx.Tx, id[:])
	if list.Used == 0 || t.Kept() {
		tx.forgetList(id, list)
		return
	}
	var doomed []target.EntryID
	for entryID, err := range tx.lists.Of(id).All() {
		if tx.Fail(err); err != nil || len(doomed) == step {
			break
		}
		doomed = append(doomed, target.EntryID(entryID))
	}
	for _, entryID := range doomed {
		tx.unschedule(t.expiry(entryID), endEntry, entryID[:])
		tx.deleteEntry(entryID)
	}
	if len(doomed) == step {
		tx.schedule(tx.now+1, endCachedList, id[:])
	}
}

// UseList renews the lease on a list, if it is cached and that is due.
func (s *Store) UseList(tenant Tenant, id target.ID) error {
	return s.useLists(tenant, func(*tx) []target.ID { return []target.ID{id} })
}

// UseFollowed is UseList for all that an account follows.
func (s *Store) UseFollowed(name keys.Name) error {
	return s.useLists(AccountTenant(name), func(tx *tx) (ids []target.ID) {
		prefix := kv.Word(name)
		for key := range follows.ScanKeys(tx.Tx, kv.Range{Prefix: prefix}) {
			ids = append(ids, target.ID(key[len(prefix):]))
		}
		return ids
	})
}

func (s *Store) useLists(tenant Tenant, used func(*tx) []target.ID) error {
	due, err := read(s, func(tx *tx) ([]target.ID, error) {
		return slices.DeleteFunc(used(tx), func(id target.ID) bool { return !tx.listDue(id) }), nil
	})
	for some := range slices.Chunk(due, wire.MaxItems) {
		if err == nil {
			_, err = Do(s, RenewLists{tenant, some})
		}
	}
	return err
}

func (tx *tx) listDue(id target.ID) bool {
	list, _ := cachedLists.Get(tx.Tx, id[:])
	return list.Used > 0 && list.Doomed == 0 && tx.renewable(list.Lease)
}

// RenewLists asks for new leases on cached lists. One that must wait its turn is
// no error, since the old one stands meanwhile.
type RenewLists struct {
	Tenant Tenant
	Lists  []target.ID
}

func (c RenewLists) apply(tx *tx) (wire.Nothing, error) {
	for _, id := range c.Lists {
		if list, _ := cachedLists.Get(tx.Tx, id[:]); tx.listDue(id) {
			_ = tx.askList(c.Tenant, id, list, list.Used)
		}
	}
	return wire.Nothing{}, nil
}
