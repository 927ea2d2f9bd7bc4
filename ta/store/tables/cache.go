package tables

import (
	"errors"
	"fmt"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/fair"
	"example.org/ums/ta/store/cachebook"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// maxPayers bounds the followers among whom a payer for a copy is sought.
const maxPayers = 64

// Tenant is whoever is due an equal share of the cache.
type Tenant = fair.Client

// Strangers is one tenant for all peers without a link, since domains are cheap.
const Strangers Tenant = "@"

// AccountTenant returns the tenant that a user here is.
func AccountTenant(name keys.Name) Tenant { return Tenant(name) }

// CacheBook returns the book that shares out the cache.
func (tx *Tx) CacheBook() cachebook.Book {
	return cachebook.Book{Tx: tx.Tx, Now: tx.Now, Size: tx.CacheSize, Owner: cacheOwner{tx}}
}

// cacheOwner is the store as its [cachebook.Book] sees it.
type cacheOwner struct{ tx *Tx }

func (o cacheOwner) WantsList(id target.ID) bool {
	t, ok := Targets.Get(o.tx.Tx, id[:])
	return ok && !t.Kept()
}

func (o cacheOwner) TakeBody(id tism.ID, lease fair.Lease) bool { return o.tx.grantBody(id, lease) }

func (o cacheOwner) Remind(key kv.Key, from, to tism.Time) {
	o.tx.reschedule(from, to, tendCache, key)
}

// ErrNoTurn marks a refusal by the cache. Unlike other errors it leaves its
// command's writes standing, since they hold the tenant's place in the queue.
var ErrNoTurn = errors.New("the copy must wait for its turn")

// NoTurn adds [ErrNoTurn] to a refusal.
func NoTurn(refusal error) error { return fmt.Errorf("%w: %w", refusal, ErrNoTurn) }

// CacheFull is the refusal of a copy for which there is no room.
func (tx *Tx) CacheFull() error { return wire.Full.Errorf("the cache at %s is full", tx.Domain) }

// TenantFor returns who pays for a copy that serves all of a target's followers:
// the one who has had least, so that none suffers for another's greed.
func (tx *Tx) TenantFor(id target.ID) Tenant {
	var tenants []Tenant
	for _, name := range Followers.Scan(tx.Tx, kv.Range{Prefix: id[:], Limit: maxPayers}) {
		tenants = append(tenants, AccountTenant(name))
	}
	if len(tenants) == 0 {
		if t, ok := Targets.Get(tx.Tx, id[:]); ok {
			return Strangers + Tenant(t.Patron(tx.Now))
		}
		return Strangers
	}
	return tx.CacheBook().LeastServed(tenants)
}
