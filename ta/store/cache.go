package store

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

func (tx *tx) cacheBook() cachebook.Book {
	return cachebook.Book{Tx: tx.Tx, Now: tx.now, Size: tx.cache, Owner: cacheOwner{tx}}
}

// cacheOwner is the store as its [cachebook.Book] sees it.
type cacheOwner struct{ *tx }

func (o cacheOwner) WantsList(id target.ID) bool {
	t, ok := targets.Get(o.Tx, id[:])
	return ok && !t.Kept()
}

func (o cacheOwner) TakeBody(id tism.ID, lease fair.Lease) bool { return o.grantBody(id, lease) }

func (o cacheOwner) Remind(key kv.Key, from, to tism.Time) {
	o.reschedule(from, to, tendCache, key)
}

// errNoTurn marks a refusal by the cache. Unlike other errors it leaves its
// command's writes standing, since they hold the tenant's place in the queue.
var errNoTurn = errors.New("the copy must wait for its turn")

func noTurn(refusal error) error { return fmt.Errorf("%w: %w", refusal, errNoTurn) }

func (tx *tx) cacheFull() error { return wire.Full.Errorf("the cache at %s is full", tx.domain) }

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
	return tx.cacheBook().LeastServed(tenants)
}
