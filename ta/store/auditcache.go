package store

import (
	"slices"

	"example.org/ums/ta/fair"
	"example.org/ums/target"
)

// cache checks the cache's leases against its entries and its pool.
func (a *audit) cache() {
	var given fair.Promises
	for key, list := range cachedLists.Scan(a.tx.Tx, everything) {
		id := target.ID(key)
		if list.Used != a.cached[id] {
			a.fault("the lease on the cached list of %s has a wrong count of bytes", id)
		}
		delete(a.cached, id)
		given.Add(list.Lease)
	}
	for id, used := range a.cached {
		if used > 0 {
			a.fault("the list of %s is cached without a lease", id)
		}
	}
	for _, key := range leases.Keys(a.tx.Tx, everything) {
		if id, p := splitHoldKey(key); p == cachePayer {
			lease, _ := a.tx.bodyLease(id)
			given.Add(lease)
		}
	}
	if row, _ := cachePools.Get(a.tx.Tx, only); !slices.Equal(row.Pool.Promises.After(a.tx.now), given.After(a.tx.now)) {
		a.fault("the room that the cache has promised is not the sum of its leases")
	}
}
