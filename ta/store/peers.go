package store

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// maxPeerKeys bounds the keys remembered for a domain. The first is never
// forgotten, and neither are the latest.
const maxPeerKeys = 32

// Peer returns what is remembered of a domain, which may be nothing.
func (s *Store) Peer(domain keys.Domain) (wire.Peer, error) {
	return read(s, func(tx *tx) (wire.Peer, error) { return tx.peer(domain), nil })
}

func (tx *tx) peer(domain keys.Domain) wire.Peer {
	peer, _ := peers.Get(tx.Tx, kv.Word(domain))
	peer.Domain = domain
	return peer
}

// PeerWithKey returns the domain that has introduced itself with a key, if that
// is still its key and it is not blocked.
func (s *Store) PeerWithKey(key keys.Public) (keys.Domain, error) {
	return read(s, func(tx *tx) (keys.Domain, error) {
		domain, ok := peerKeys.Get(tx.Tx, key[:])
		if peer := tx.peer(domain); !ok || peer.Blocked || peer.Key() != key {
			return "", wire.Unavailable.Errorf("%s does not take this server for a peer", tx.domain)
		}
		return domain, nil
	})
}

// Peers returns a page of the domains that come after a domain.
func (s *Store) Peers(after keys.Domain) ([]wire.Peer, error) {
	return read(s, func(tx *tx) ([]wire.Peer, error) {
		const peerWeight = 16 << 10
		found := peers.Values(tx.Tx, kv.Range{After: kv.Word(after), Limit: page})
		for i := range found {
			if found[i].Mirrored = tx.used(mirrorPayer(found[i].Domain)); found[i].Mirrored > 0 {
				found[i].Offered = tx.offered(found[i])
			}
		}
		return wire.Fit(found, func(wire.Peer) int64 { return peerWeight }), nil
	})
}

// Locate records where a domain's agent is, and with what key.
type Locate struct {
	Link wire.PeerLink
	// Linked says that the operator gave the link. Otherwise DNS did, and it
	// overrides neither a link nor a block.
	Linked bool
}

func (c Locate) apply(tx *tx) (wire.Peer, error) {
	peer := tx.peer(c.Link.Domain)
	switch {
	case c.Linked:
		peer.Linked, peer.Blocked, peer.Found = true, false, 0
	case peer.Linked || peer.Blocked:
		return peer, nil
	default:
		peer.Found = tx.now
	}
	if old := tx.peer(c.Link.Domain).Key(); old != c.Link.Key {
		tx.ungreet(peer.Domain, old)
		peer.Nodes = nil
	}
	peer.Endpoints, peer.Pinned = c.Link.Endpoints, keys.Public{}
	peer.Keys = append(slices.DeleteFunc(peer.Keys, func(key keys.Public) bool { return key == c.Link.Key }), c.Link.Key)
	if len(peer.Keys) > maxPeerKeys {
		peer.Keys = slices.Delete(peer.Keys, 1, 2)
	}
	peers.Put(tx.Tx, kv.Word(peer.Domain), peer)
	return peer, nil
}

// SetNodes records the nodes that the holder of a key has announced, if a link or DNS
// gives that key for the domain.
type SetNodes struct {
	Domain keys.Domain
	Key    keys.Public
	Nodes  []string
}

//nolint:unparam // The results are those of every [Command].
func (c SetNodes) apply(tx *tx) (wire.Peer, error) {
	peer := tx.peer(c.Domain)
	if len(peer.Endpoints) > 0 && peer.Key() == c.Key {
		peer.Nodes = c.Nodes
		peers.Put(tx.Tx, kv.Word(c.Domain), peer)
	}
	return peer, nil
}

// Greet lets a key log in for the domain that it belongs to. Only the key's
// holder causes this, so no domain can claim another's key by publishing it.
type Greet struct {
	Domain keys.Domain
	Key    keys.Public
}

//nolint:unparam // The results are those of every [Command].
func (c Greet) apply(tx *tx) (wire.Nothing, error) {
	if known, _ := peerKeys.Get(tx.Tx, c.Key[:]); known != c.Domain {
		peerKeys.Put(tx.Tx, c.Key[:], c.Domain)
	}
	return wire.Nothing{}, nil
}

// ungreet forgets that a key, which is no longer a domain's, has spoken for it.
func (tx *tx) ungreet(domain keys.Domain, key keys.Public) {
	if known, _ := peerKeys.Get(tx.Tx, key[:]); known == domain {
		peerKeys.Delete(tx.Tx, key[:])
	}
}

// Shun blocks a domain, or else forgets its link, its pin and any block. The keys
// from links and DNS stay, so that mail from it still verifies.
type Shun struct {
	Domain keys.Domain
	Block  bool
}

func (c Shun) apply(tx *tx) (wire.Peer, error) {
	was := tx.peer(c.Domain)
	peer := wire.Peer{Domain: c.Domain, Keys: was.Keys, Blocked: c.Block}
	if !c.Block && !was.Blocked && len(was.Endpoints) == 0 && !was.IsPinned() {
		return was, wire.NotFound.Errorf("%s is not a peer; `umsd peer ls` lists those that are", c.Domain)
	}
	tx.ungreet(c.Domain, was.Key())
	peers.Put(tx.Tx, kv.Word(c.Domain), peer)
	return was, nil
}
