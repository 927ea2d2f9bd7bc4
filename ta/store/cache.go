package store

import (
	"errors"
	"fmt"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The cache's tables. The leases on its bodies are with all others on bodies.
const (
	cachePools  kv.Table[cachePool]  = "cache-pool"  // one row
	cachedLists kv.Table[cachedList] = "cache-lists" // target
)

const (
	// cacheLease is how long something stays cached after its last renewal, and
	// renewAfter how much of that must have passed before use renews it.
	cacheLease = 7 * 24 * time.Hour
	renewAfter = 24 * time.Hour
	// behindFor is how long a list is kept that has no room for its news.
	behindFor = 24 * time.Hour
	// maxPayers bounds the followers among whom a payer for a copy is sought.
	maxPayers = 64
)

// Tenant is whoever is due an equal share of the cache.
type Tenant = fair.Client

// strangers is one tenant for all peers without a link, since domains are cheap.
const strangers Tenant = "@"

// AccountTenant returns the tenant that a user here is.
func AccountTenant(name keys.Name) Tenant { return Tenant(name) }

// PeerTenant returns the tenant that the agent with a key is.
func (s *Store) PeerTenant(key keys.Public) (Tenant, error) {
	return read(s, func(tx *tx) (Tenant, error) {
		if domain, ok := peerKeys.Get(tx.Tx, key[:]); ok && tx.peer(domain).Linked {
			return strangers + Tenant(domain), nil
		}
		return strangers, nil
	})
}

// cachePool shares out the cache.
type cachePool struct {
	Pool fair.Pool `cbor:"1,keyasint"`
	// Due is the deadline at which the puts that wait are next looked at.
	Due tism.Time `cbor:"2,keyasint,omitempty"`
}

// cacheLimits reserves a rate that would fill the cache in two leases. So an idle
// cache takes five eighths of its size at once, and the rest by and by.
func (tx *tx) cacheLimits() fair.Limits {
	return fair.Limits{Capacity: tx.cache, MaxSize: min(tx.cache/4, 64<<30), MaxTTL: 2 * cacheLease, Grain: time.Hour}
}

// The first byte of a key in the pool says what the rest names.
const (
	listKind byte = 'l'
	bodyKind byte = 'b'
)

// errNoTurn marks a refusal by the pool. Unlike other errors it leaves its
// command's writes standing, since they hold the tenant's place in the queue.
var errNoTurn = errors.New("the copy must wait for its turn")

// withPool lets f change the pool, then grants what waits and fits.
func (tx *tx) withPool(f func(*fair.Pool)) {
	row, _ := cachePools.Get(tx.Tx, only)
	f(&row.Pool)
	for limits := tx.cacheLimits(); ; {
		put, lease, ok := row.Pool.Next(limits, tx.now)
		if !ok {
			break
		}
		tx.grant(&row.Pool, put, lease)
	}
	tx.unschedule(row.Due, serveCache, only)
	if row.Due = row.Pool.Due(tx.cacheLimits(), tx.now); row.Due != 0 {
		tx.schedule(row.Due, serveCache, only)
	}
	cachePools.Put(tx.Tx, only, row)
}

// ask offers a put for a full lease. If it must wait, and wish is larger, that is
// the size that it waits for.
func (tx *tx) ask(put fair.Put, wish int64) (err error) {
	put.TTL = cacheLease
	tx.withPool(func(pool *fair.Pool) {
		var lease fair.Lease
		if lease, err = pool.Offer(tx.cacheLimits(), put, tx.now); errors.Is(err, fair.ErrWaiting) && wish > put.Size {
			put.Size = wish
			lease, err = pool.Offer(tx.cacheLimits(), put, tx.now)
		}
		if err == nil {
			tx.grant(pool, put, lease)
		}
	})
	if err != nil {
		return tx.noTurn()
	}
	return nil
}

func (tx *tx) noTurn() error {
	return fmt.Errorf("%w: %w", wire.Full.Errorf("the cache at %s is full", tx.domain), errNoTurn)
}

// grant records a lease, or gives it back if what it was for has gone meanwhile.
func (tx *tx) grant(pool *fair.Pool, put fair.Put, lease fair.Lease) {
	kind, name := put.Key[0], put.Key[1:]
	if kind == listKind && !tx.grantList(target.ID(name), lease) || kind == bodyKind && !tx.grantBody(tism.ID(name), lease) {
		pool.Release(put.Key, lease)
	}
}

func (tx *tx) giveBack(key kv.Key, lease fair.Lease) {
	tx.withPool(func(pool *fair.Pool) { pool.Release(key, lease) })
}

func (tx *tx) renewable(lease fair.Lease) bool {
	return lease.Until.Sub(tx.now) < cacheLease-renewAfter
}

// tenantFor returns who pays for a copy that serves all of a target's followers:
// the one who has had least, so that none suffers for another's greed.
func (tx *tx) tenantFor(id target.ID) Tenant {
	var tenants []Tenant
	for _, name := range followers.Scan(tx.Tx, kv.Range{Prefix: id[:], Limit: maxPayers}) {
		tenants = append(tenants, AccountTenant(name))
	}
	if len(tenants) == 0 {
		if t, ok := targets.Get(tx.Tx, id[:]); ok {
			return strangers + Tenant(t.Patron(tx.now))
		}
		return strangers
	}
	row, _ := cachePools.Get(tx.Tx, only)
	return row.Pool.Queues.LeastServed(tenants)
}
