package copies

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// UseList renews the lease on a list, if it is cached and that is due.
func UseList(s *store.Store, tenant tables.Tenant, id target.ID) error {
	return useLists(s, tenant, func(*tables.Tx) []target.ID { return []target.ID{id} })
}

// UseFollowed is UseList for all that an account follows.
func UseFollowed(s *store.Store, name keys.Name) error {
	return useLists(s, tables.AccountTenant(name), func(tx *tables.Tx) []target.ID { return tx.Followed(name) })
}

func useLists(s *store.Store, tenant tables.Tenant, used func(*tables.Tx) []target.ID) error {
	due, err := store.Read(s, func(tx *tables.Tx) ([]target.ID, error) {
		return slices.DeleteFunc(used(tx), func(id target.ID) bool { return !tx.CacheBook().ListDue(id) }), nil
	})
	for some := range slices.Chunk(due, wire.MaxItems) {
		if err == nil {
			_, err = store.Do(s, RenewLists{tenant, some})
		}
	}
	return err
}

// RenewLists asks for new leases on cached lists. One that must wait its turn is
// no error, since the old one stands meanwhile.
type RenewLists struct {
	Tenant tables.Tenant
	Lists  []target.ID
}

// Apply implements [store.Command].
func (c RenewLists) Apply(tx *tables.Tx) (wire.Nothing, error) {
	for _, id := range c.Lists {
		if book := tx.CacheBook(); book.ListDue(id) {
			book.AskList(c.Tenant, id, 0)
		}
	}
	return wire.Nothing{}, nil
}

// PeerTenant returns the tenant that the agent with a key is.
func PeerTenant(s *store.Store, key keys.Public) (tables.Tenant, error) {
	return store.Read(s, func(tx *tables.Tx) (tables.Tenant, error) {
		if domain, ok := tables.PeerKeys.Get(tx.Tx, key[:]); ok && tx.Peer(domain).Linked {
			return tables.Strangers + tables.Tenant(domain), nil
		}
		return tables.Strangers, nil
	})
}
