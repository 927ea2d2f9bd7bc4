package ta

import (
	"example.org/ums/ta/depot"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/tables"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// usedBody, usedList and usedFeed renew what is cached, at the cost of the one
// who reads it. Reading goes on whether or not that works.
func (a *Agent) usedBody(from caller, id tism.ID) {
	a.renew(from, func(tenant tables.Tenant) error { return copies.UseBody(a.store, tenant, id) })
}

func (a *Agent) usedList(from caller, id target.ID) {
	a.renew(from, func(tenant tables.Tenant) error { return copies.UseList(a.store, tenant, id) })
}

func (a *Agent) usedFeed(from caller) {
	a.renew(from, func(tables.Tenant) error { return copies.UseFollowed(a.store, from.device.Account) })
}

func (a *Agent) renew(from caller, use func(tables.Tenant) error) {
	var err error
	tenant := tables.AccountTenant(from.device.Account)
	if from.role == peer {
		tenant, err = copies.PeerTenant(a.store, from.key)
	}
	if err == nil {
		err = use(tenant)
	}
	if err != nil && !depot.NoRoom(err) {
		a.config.Log.Warn("cannot renew a lease in the cache", "error", err)
	}
}
