package tables

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/fair"
	"example.org/ums/tism"
)

// BodyLease returns the cache's lease on a body, if it has one.
func (tx *Tx) BodyLease(id tism.ID) (fair.Lease, bool) {
	until, ok := Leases.Get(tx.Tx, HoldKey(id, CachePayer))
	if !ok {
		return fair.Lease{}, false
	}
	h, _ := Holds.Get(tx.Tx, HoldKey(id, CachePayer))
	return fair.Lease{Size: h.Size, Until: until}, true
}

func (tx *Tx) grantBody(id tism.ID, lease fair.Lease) bool {
	t, ok := TISMs.Get(tx.Tx, id[:])
	key := HoldKey(id, CachePayer)
	if until, leased := Leases.Get(tx.Tx, key); leased {
		tx.Unschedule(until, EndLease, key)
	} else if ok && tx.Afford(CachePayer, tx.HoldCost(id, &t, CachePayer, WithBody), Ordinary, Yours) == nil {
		tx.Hold(id, &t, CachePayer, WithBody)
	} else {
		return false
	}
	Leases.Put(tx.Tx, key, lease.Until)
	tx.Schedule(lease.Until, EndLease, key)
	return true
}

// vacate tells the book that the cache's lease on a body is being given up.
func (tx *Tx) vacate(id tism.ID) {
	lease, _ := tx.BodyLease(id)
	tx.Unschedule(lease.Until, EndLease, HoldKey(id, CachePayer))
	tx.CacheBook().ReleaseBody(id, lease)
}

// dropOrphan ends the cache's lease on a body that nothing else holds, so that
// what was retracted or has expired does not stay for the rest of the lease.
func (tx *Tx) dropOrphan(id tism.ID) {
	if !Leases.Has(tx.Tx, HoldKey(id, CachePayer)) {
		return
	}
	holders := 0
	for _, h := range Holds.Scan(tx.Tx, kv.Range{Prefix: id[:], Limit: 2}) {
		holders += h.Holders
	}
	if holders == 1 {
		tx.EndLease(id, CachePayer)
	}
}
