package store

import (
	"cmp"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// bodyLease returns the cache's lease on a body, if it has one.
func (tx *tx) bodyLease(id tism.ID) (fair.Lease, bool) {
	until, ok := leases.Get(tx.Tx, holdKey(id, cachePayer))
	if !ok {
		return fair.Lease{}, false
	}
	h, _ := holds.Get(tx.Tx, holdKey(id, cachePayer))
	return fair.Lease{Size: h.Size, Until: until}, true
}

// LeaseCache makes room in the cache for the body of a TISM that is here, or
// renews it. If that is [wire.Full], the room may be set aside in its turn.
type LeaseCache struct {
	TISM tism.ID
	// Tenant pays. With none, one of the followers of Target does.
	Tenant Tenant
	Target target.ID
}

func (c LeaseCache) apply(tx *tx) (bool, error) {
	t, ok := tisms.Get(tx.Tx, c.TISM[:])
	if !ok {
		return false, tx.noBody()
	}
	if !t.Large() {
		return false, wire.Invalid.Errorf("a small body travels with its entry")
	}
	have := whole.Has(tx.Tx, c.TISM[:])
	old, leased := tx.bodyLease(c.TISM)
	switch {
	case leased && !tx.cacheBook().Renewable(old):
		return have, nil
	case !leased && tx.spare < t.Size:
		return false, diskFull(tx.domain)
	}
	// What counts is whether there is a lease now: an old one stands, and a new one
	// may yet have been given back for want of disk.
	tx.cacheBook().AskBody(cmp.Or(c.Tenant, tx.tenantFor(c.Target)), c.TISM, t.Size, old)
	if _, leased = tx.bodyLease(c.TISM); leased {
		return have, nil
	}
	return false, noTurn(tx.cacheFull())
}

func (tx *tx) grantBody(id tism.ID, lease fair.Lease) bool {
	t, ok := tisms.Get(tx.Tx, id[:])
	key := holdKey(id, cachePayer)
	if until, leased := leases.Get(tx.Tx, key); leased {
		tx.unschedule(until, endLease, key)
	} else if ok && tx.afford(cachePayer, tx.holdCost(id, &t, cachePayer, withBody), ordinary, yours) == nil {
		tx.hold(id, &t, cachePayer, withBody)
	} else {
		return false
	}
	leases.Put(tx.Tx, key, lease.Until)
	tx.schedule(lease.Until, endLease, key)
	return true
}

// vacate tells the book that the cache's lease on a body is being given up.
func (tx *tx) vacate(id tism.ID) {
	lease, _ := tx.bodyLease(id)
	tx.unschedule(lease.Until, endLease, holdKey(id, cachePayer))
	tx.cacheBook().ReleaseBody(id, lease)
}

// dropOrphan ends the cache's lease on a body that nothing else holds, so that
// what was retracted or has expired does not stay for the rest of the lease.
func (tx *tx) dropOrphan(id tism.ID) {
	if !leases.Has(tx.Tx, holdKey(id, cachePayer)) {
		return
	}
	holders := 0
	for _, h := range holds.Scan(tx.Tx, kv.Range{Prefix: id[:], Limit: 2}) {
		holders += h.Holders
	}
	if holders == 1 {
		tx.endLease(id, cachePayer)
	}
}

// UseBody renews the lease on a body, if it is cached and that is due.
func (s *Store) UseBody(tenant Tenant, id tism.ID) error {
	due, err := read(s, func(tx *tx) (bool, error) {
		lease, leased := tx.bodyLease(id)
		return leased && tx.cacheBook().Renewable(lease), nil
	})
	if due {
		_, err = Do(s, LeaseCache{TISM: id, Tenant: tenant})
	}
	return err
}
