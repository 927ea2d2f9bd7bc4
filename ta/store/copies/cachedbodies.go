package copies

import (
	"cmp"

	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// LeaseCache makes room in the cache for the body of a TISM that is here, or
// renews it. If that is [wire.Full], the room may be set aside in its turn.
type LeaseCache struct {
	TISM tism.ID
	// Tenant pays. With none, one of the followers of Target does.
	Tenant tables.Tenant
	Target target.ID
}

// Apply implements [store.Command].
func (c LeaseCache) Apply(tx *tables.Tx) (bool, error) {
	t, ok := tables.TISMs.Get(tx.Tx, c.TISM[:])
	if !ok {
		return false, tx.NoBody()
	}
	if !t.Large() {
		return false, wire.Invalid.Errorf("a small body travels with its entry")
	}
	have := tables.Whole.Has(tx.Tx, c.TISM[:])
	old, leased := tx.BodyLease(c.TISM)
	switch {
	case leased && !tx.CacheBook().Renewable(old):
		return have, nil
	case !leased && tx.Spare < t.Size:
		return false, tables.DiskFull(tx.Domain)
	}
	// What counts is whether there is a lease now: an old one stands, and a new one
	// may yet have been given back for want of disk.
	tx.CacheBook().AskBody(cmp.Or(c.Tenant, tx.TenantFor(c.Target)), c.TISM, t.Size, old)
	if _, leased = tx.BodyLease(c.TISM); leased {
		return have, nil
	}
	return false, tables.NoTurn(tx.CacheFull())
}

// UseBody renews the lease on a body, if it is cached and that is due.
func UseBody(s *store.Store, tenant tables.Tenant, id tism.ID) error {
	due, err := store.Read(s, func(tx *tables.Tx) (bool, error) {
		lease, leased := tx.BodyLease(id)
		return leased && tx.CacheBook().Renewable(lease), nil
	})
	if due {
		_, err = store.Do(s, LeaseCache{TISM: id, Tenant: tenant})
	}
	return err
}
