package store

import (
	"bytes"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

const memberships kv.Table[Membership] = "memberships" // domain

// Membership is a place in the roll of the tree's members.
type Membership struct {
	Card *wire.MemberCard `cbor:"1,keyasint"`
	// Sponsor is the neighbour that first brought this card.
	Sponsor keys.Domain `cbor:"2,keyasint"`
}

// Memberships returns the roll as it was last saved.
func (s *Store) Memberships() ([]Membership, error) {
	return read(s, func(tx *tx) ([]Membership, error) { return memberships.Values(tx.Tx, everything), nil })
}

// SaveMemberships sets some places in the roll, and empties those without a card.
type SaveMemberships map[keys.Domain]Membership

//nolint:unparam // The results are those of every [Command].
func (c SaveMemberships) apply(tx *tx) (wire.Nothing, error) {
	for domain, m := range c {
		if m.Card == nil {
			memberships.Delete(tx.Tx, kv.Word(domain))
		} else {
			memberships.Put(tx.Tx, kv.Word(domain), m)
		}
	}
	return wire.Nothing{}, nil
}

func (a *audit) memberships() {
	for key, m := range memberships.Scan(a.tx.Tx, everything) {
		if m.Card == nil || m.Card.Verify() != nil || !bytes.Equal(key, kv.Word(m.Card.Link.Domain)) {
			a.fault("member %q: its card is unsound", key)
		}
	}
}

// Pin takes the tree's word for a domain's key. It overrides no link, no block,
// nothing that DNS has given, and no earlier pin.
type Pin struct {
	Domain keys.Domain
	Key    keys.Public
	// Vacant says that DNS was asked just now, and has nothing under the name.
	Vacant bool
}

//nolint:unparam // The results are those of every [Command].
func (c Pin) apply(tx *tx) (wire.Peer, error) {
	peer := tx.peer(c.Domain)
	if peer.Blocked || len(peer.Endpoints) > 0 || tx.book().Serves(c.Domain) {
		return peer, nil
	}
	if !peer.IsPinned() {
		peer.Pinned = c.Key
	}
	if !peer.IsPinned() {
		return peer, nil
	}
	if c.Vacant {
		peer.Found = tx.now
	}
	peers.Put(tx.Tx, kv.Word(c.Domain), peer)
	return peer, nil
}

// Unpin withdraws the tree's word for a domain that has turned out to be in DNS.
type Unpin struct{ Domain keys.Domain }

//nolint:unparam // The results are those of every [Command].
func (c Unpin) apply(tx *tx) (wire.Peer, error) {
	peer := tx.peer(c.Domain)
	if peer.IsPinned() {
		tx.ungreet(c.Domain, peer.Pinned)
		peer.Pinned, peer.Found = keys.Public{}, 0
		peers.Put(tx.Tx, kv.Word(c.Domain), peer)
	}
	return peer, nil
}
