package store

import "example.org/ums/ta/fair"

// cache checks the cache's leases against what is cached.
func (a *audit) cache() {
	var bodies []fair.Lease
	for _, key := range leases.Keys(a.tx.Tx, everything) {
		if id, p := splitHoldKey(key); p == cachePayer {
			lease, _ := a.tx.bodyLease(id)
			bodies = append(bodies, lease)
		}
	}
	a.tx.cacheBook().Audit(a.cached, bodies, a.fault)
}
