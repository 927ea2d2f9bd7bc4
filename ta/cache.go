package ta

import (
	"errors"
	"time"

	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// askAgainAfter spares the store a request for each chunk of a body that the
// cache has no room for.
const askAgainAfter = 5 * time.Second

// cacheChunk keeps a chunk that passes through, if the reader's share of the
// cache has room.
func (a *Agent) cacheChunk(from caller, t *transfer, index int, data []byte) {
	err := a.depot.put(t, index, data)
	if errors.Is(err, wire.NeedBody) {
		if err = a.leaseCache(from, t); err == nil {
			err = a.depot.put(t, index, data)
		}
	}
	if err == nil {
		err = a.depot.conclude(t)
	}
	// The last two say that the post has just been removed.
	if err != nil && !noRoom(err) && !errors.Is(err, wire.NotFound) && !errors.Is(err, wire.NeedBody) {
		a.config.Log.Warn("cannot cache a body", "error", err)
	}
}

func (a *Agent) leaseCache(from caller, t *transfer) error {
	tenant := tables.AccountTenant(from.device.Account)
	if last := t.refused.Load(); last != nil && last.tenant == tenant && a.now().Sub(last.at) < askAgainAfter {
		return wire.Full
	}
	_, err := store.Do(a.store, copies.LeaseCache{TISM: t.id, Tenant: tenant})
	if noRoom(err) {
		t.refused.Store(&refusal{tenant, a.now()})
	} else if err == nil {
		_, err = a.depot.expect(t)
	}
	return err
}

// refusal is the cache's latest for one body.
type refusal struct {
	tenant tables.Tenant
	at     tism.Time
}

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
	if err != nil && !noRoom(err) {
		a.config.Log.Warn("cannot renew a lease in the cache", "error", err)
	}
}
