package store

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// cachedList is the lease on a cached list, and how much of it is in use.
type cachedList struct {
	Lease fair.Lease `cbor:"1,keyasint"`
	Used  int64      `cbor:"2,keyasint,omitempty"`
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

// tally changes how much of a list's lease is in use. A list that came into the
// cache without asking gets the term of a lease, and no size until it is renewed.
func (tx *tx) tally(id target.ID, change int64) {
	if change == 0 {
		return
	}
	list, ok := cachedLists.Get(tx.Tx, id[:])
	if !ok {
		list.Lease.Until = tx.now.Add(cacheLease)
		tx.schedule(list.Lease.Until, endCachedList, id[:])
	}
	if list.Used += change; list.Used > 0 {
		cachedLists.Put(tx.Tx, id[:], list)
	} else {
		tx.forgetList(id, list)
	}
}

func (tx *tx) forgetList(id target.ID, list cachedList) {
	cachedLists.Delete(tx.Tx, id[:])
	tx.unschedule(list.Lease.Until, endCachedList, id[:])
	tx.giveBack(listKey(id), list.Lease)
}

// leaseFor makes sure that a cached list's lease has room for an arrival. A
// removal is never kept waiting, or what it removes would stay.
func (tx *tx) leaseFor(a *arrival) error {
	if a.payer != cachePayer || tx.freesRoom(a.item.Entry.Header) {
		return nil
	}
	id := a.item.Entry.Target
	list, _ := cachedLists.Get(tx.Tx, id[:])
	need := list.Used + a.item.Entry.Weight()
	if t := a.item.TISM; t != nil {
		need += hold{Weight: t.Weight(), Size: t.Size}.plus(1, a.extent).cost()
	}
	if need <= list.Lease.Size && list.Lease.Until > tx.now {
		return nil
	}
	return tx.askList(tx.tenantFor(id), id, list, need)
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
	tx.unschedule(list.Lease.Until, endCachedList, id[:])
	list.Lease = lease
	cachedLists.Put(tx.Tx, id[:], list)
	tx.schedule(lease.Until, endCachedList, id[:])
	return true
}

// endCachedList deletes some entries of a list whose lease has ended, and comes
// back for the rest. The charter and its followers stay.
func (tx *tx) endCachedList(id target.ID) {
	const step = 500
	list, ok := cachedLists.Get(tx.Tx, id[:])
	if !ok || list.Lease.Until > tx.now {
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
	return list.Used > 0 && tx.renewable(list.Lease)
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
