// Package cachebook is the part of a store that shares out the cache: who has a
// lease on how much, until when, and who waits for one.
//
// A list or a body is in the cache only under a lease from one [fair.Pool], so
// the leases never add up to more than the cache. The book knows sizes and times;
// the copies themselves are its [Owner]'s to keep, and to delete when their time is up.
package cachebook

import (
	"errors"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/fair"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The tables, each with its key. The leases on bodies are the owner's to record.
const (
	pools kv.Table[pool] = "cache-pool"  // one row
	lists kv.Table[list] = "cache-lists" // target
)

// The first byte of a key in the pool says what the rest names.
const (
	listKind byte = 'l'
	bodyKind byte = 'b'
)

// only is the key of the pool's row.
var only = kv.Key{0}

const (
	// Term is how long something stays cached after its last renewal.
	Term = 7 * 24 * time.Hour
	// renewAfter is how much of that must have passed before use renews it.
	renewAfter = 24 * time.Hour
)

// Owner is the store that a book is part of. A put may be granted long after it
// was asked for, in the course of any call, so the book must ask what still holds.
type Owner interface {
	// WantsList reports whether a target's list is one to cache.
	WantsList(target.ID) bool
	// TakeBody records a lease on a body, or reports that it is of no use.
	TakeBody(tism.ID, fair.Lease) bool
	// Remind moves the time at which the owner is to call [Book.Tend] with a key.
	// Either time may be zero, for none.
	Remind(key kv.Key, from, to tism.Time)
}

// Book is the cache's leases within one transaction.
type Book struct {
	Tx  *kv.Tx
	Now tism.Time
	// Size is that of the cache, in bytes.
	Size  int64
	Owner Owner
}

type pool struct {
	Pool fair.Pool `cbor:"1,keyasint"`
	// Due is when the puts that wait are next looked at.
	Due tism.Time `cbor:"2,keyasint,omitempty"`
}

// limits reserves a rate that would fill the cache in two terms. So an idle cache
// takes five eighths of its size at once, and the rest by and by.
func (b Book) limits() fair.Limits {
	return fair.Limits{Capacity: b.Size, MaxSize: min(b.Size/4, 64<<30), MaxTTL: 2 * Term, Grain: time.Hour}
}

// withPool lets f change the pool, then grants what waits and fits.
func (b Book) withPool(f func(*fair.Pool)) {
	row, _ := pools.Get(b.Tx, only)
	f(&row.Pool)
	for {
		put, lease, ok := row.Pool.Next(b.limits(), b.Now)
		if !ok {
			break
		}
		b.grant(&row.Pool, put, lease)
	}
	due := row.Pool.Due(b.limits(), b.Now)
	b.Owner.Remind(only, row.Due, due)
	pools.Put(b.Tx, only, pool{row.Pool, due})
}

// ask offers a put for a full term, and reports whether it was granted at once. If
// it must wait, and wish is larger, that is the size that it waits for.
func (b Book) ask(put fair.Put, wish int64) (granted bool) {
	put.TTL = Term
	b.withPool(func(pool *fair.Pool) {
		lease, err := pool.Offer(b.limits(), put, b.Now)
		if errors.Is(err, fair.ErrWaiting) && wish > put.Size {
			put.Size = wish
			lease, err = pool.Offer(b.limits(), put, b.Now)
		}
		if granted = err == nil; granted {
			b.grant(pool, put, lease)
		}
	})
	return granted
}

// grant records a lease, or gives it back if what it was for has gone meanwhile.
func (b Book) grant(pool *fair.Pool, put fair.Put, lease fair.Lease) {
	kind, name := put.Key[0], put.Key[1:]
	if kind == listKind && !b.takeList(target.ID(name), lease) || kind == bodyKind && !b.Owner.TakeBody(tism.ID(name), lease) {
		pool.Release(put.Key, lease)
	}
}

func (b Book) giveBack(key kv.Key, lease fair.Lease) {
	b.withPool(func(pool *fair.Pool) { pool.Release(key, lease) })
}

// Renewable reports whether use should renew a lease by now.
func (b Book) Renewable(lease fair.Lease) bool { return lease.Until.Sub(b.Now) < Term-renewAfter }

// LeastServed returns the one of some tenants who has had least of late.
func (b Book) LeastServed(tenants []fair.Client) fair.Client {
	row, _ := pools.Get(b.Tx, only)
	return row.Pool.Queues.LeastServed(tenants)
}

// Forget takes a tenant out of the order of service. Its leases run on, and name nobody.
func (b Book) Forget(tenant fair.Client) {
	if pools.Has(b.Tx, only) {
		b.withPool(func(pool *fair.Pool) { pool.Queues.Forget(tenant) })
	}
}

func bodyKey(id tism.ID) kv.Key { return kv.Join([]byte{bodyKind}, id[:]) }

// AskBody asks for a lease on a body, in place of the old one if it has one. The
// answer is a call of [Owner.TakeBody], now, later or never.
func (b Book) AskBody(tenant fair.Client, id tism.ID, size int64, old fair.Lease) {
	b.ask(fair.Put{Client: tenant, Key: bodyKey(id), Size: size, Replaces: old}, 0)
}

// ReleaseBody gives back the lease on a body.
func (b Book) ReleaseBody(id tism.ID, lease fair.Lease) { b.giveBack(bodyKey(id), lease) }

// Tend does what a reminder was for. If that is the end of a list which has entries,
// it returns the list, and the owner must delete them.
func (b Book) Tend(key kv.Key) (ended target.ID, _ bool) {
	if slices.Equal(key, only) {
		b.withPool(func(*fair.Pool) {})
		return ended, false
	}
	return target.ID(key), b.endList(target.ID(key))
}

// Audit reports whatever contradicts the package comment. It is told how much each
// list really uses, and the leases on bodies.
func (b Book) Audit(used map[target.ID]int64, bodies []fair.Lease, fault func(format string, args ...any)) {
	var given fair.Promises
	for _, lease := range bodies {
		given.Add(lease)
	}
	for key, l := range lists.Scan(b.Tx, kv.Range{}) {
		if given.Add(l.Lease); l.Used != used[target.ID(key)] {
			fault("the lease on the cached list of %s has a wrong count of bytes", target.ID(key))
		}
	}
	for id, bytes := range used {
		if bytes > 0 && !lists.Has(b.Tx, id[:]) {
			fault("the list of %s is cached without a lease", id)
		}
	}
	if row, _ := pools.Get(b.Tx, only); !slices.Equal(row.Pool.Promises.After(b.Now), given.After(b.Now)) {
		fault("the room that the cache has promised is not the sum of its leases")
	}
}
