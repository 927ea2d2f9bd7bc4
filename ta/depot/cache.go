package depot

import (
	"errors"
	"time"

	"example.org/ums/ta/store"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// askAgainAfter spares the store a request for each chunk of a body that the
// cache has no room for.
const askAgainAfter = 5 * time.Second

// Cache keeps a chunk that passes through, if the tenant's share of the
// cache has room.
func (d *Depot) Cache(tenant tables.Tenant, t *Transfer, index int, data []byte) {
	err := d.put(t, index, data)
	if errors.Is(err, wire.NeedBody) {
		if err = d.leaseCache(tenant, t); err == nil {
			err = d.put(t, index, data)
		}
	}
	if err == nil {
		err = d.conclude(t)
	}
	// The last two say that the post has just been removed.
	if err != nil && !NoRoom(err) && !errors.Is(err, wire.NotFound) && !errors.Is(err, wire.NeedBody) {
		d.config.Log.Warn("cannot cache a body", "error", err)
	}
}

func (d *Depot) leaseCache(tenant tables.Tenant, t *Transfer) error {
	if last := t.refused.Load(); last != nil && last.tenant == tenant && tism.At(d.config.Clock()).Sub(last.at) < askAgainAfter {
		return wire.Full
	}
	_, err := store.Do(d.config.Store, copies.LeaseCache{TISM: t.ID, Tenant: tenant})
	if NoRoom(err) {
		t.refused.Store(&refusal{tenant, tism.At(d.config.Clock())})
	} else if err == nil {
		_, err = d.Expect(t)
	}
	return err
}

// refusal is the cache's latest for one body.
type refusal struct {
	tenant tables.Tenant
	at     tism.Time
}
