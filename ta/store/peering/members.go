package peering

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

// Memberships returns the roll as it was last saved.
func Memberships(s *store.Store) ([]tables.Membership, error) {
	return store.Read(s, func(tx *tables.Tx) ([]tables.Membership, error) {
		return tables.Memberships.Values(tx.Tx, tables.Everything), nil
	})
}

// SaveMemberships sets some places in the roll, and empties those without a card.
type SaveMemberships map[keys.Domain]tables.Membership

// Apply implements [store.Command].
func (c SaveMemberships) Apply(tx *tables.Tx) (wire.Nothing, error) {
	for domain, m := range c {
		if m.Card == nil {
			tables.Memberships.Delete(tx.Tx, kv.Word(domain))
		} else {
			tables.Memberships.Put(tx.Tx, kv.Word(domain), m)
		}
	}
	return wire.Nothing{}, nil
}

// Pin takes the tree's word for a domain's key. It overrides no link, no block,
// nothing that DNS has given, and no earlier pin.
type Pin struct {
	Domain keys.Domain
	Key    keys.Public
	// Vacant says that DNS was asked just now, and has nothing under the name.
	Vacant bool
}

// Apply implements [store.Command].
func (c Pin) Apply(tx *tables.Tx) (wire.Peer, error) {
	peer := tx.Peer(c.Domain)
	if peer.Blocked || len(peer.Endpoints) > 0 || tx.AddressBook().Serves(c.Domain) {
		return peer, nil
	}
	if !peer.IsPinned() {
		peer.Pinned = c.Key
	}
	if !peer.IsPinned() {
		return peer, nil
	}
	if c.Vacant {
		peer.Found = tx.Now
	}
	tables.Peers.Put(tx.Tx, kv.Word(c.Domain), peer)
	return peer, nil
}

// Unpin withdraws the tree's word for a domain that has turned out to be in DNS.
type Unpin struct{ Domain keys.Domain }

// Apply implements [store.Command].
func (c Unpin) Apply(tx *tables.Tx) (wire.Peer, error) {
	peer := tx.Peer(c.Domain)
	if peer.IsPinned() {
		ungreet(tx, c.Domain, peer.Pinned)
		peer.Pinned, peer.Found = keys.Public{}, 0
		tables.Peers.Put(tx.Tx, kv.Word(c.Domain), peer)
	}
	return peer, nil
}
