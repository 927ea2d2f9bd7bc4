package peering

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

// maxPeerKeys bounds the keys remembered for a domain. The first is never
// forgotten, and neither are the latest.
const maxPeerKeys = 32

// PeerWithKey returns the domain that has introduced itself with a key, if that
// is still its key and it is not blocked.
func PeerWithKey(s *store.Store, key keys.Public) (keys.Domain, error) {
	return store.Read(s, func(tx *tables.Tx) (keys.Domain, error) {
		domain, ok := tables.PeerKeys.Get(tx.Tx, key[:])
		if peer := tx.Peer(domain); !ok || peer.Blocked || peer.Key() != key {
			return "", wire.Unavailable.Errorf("%s does not take this server for a peer", tx.Domain)
		}
		return domain, nil
	})
}

// Peers returns a page of the domains that come after a domain.
func Peers(s *store.Store, after keys.Domain) ([]wire.Peer, error) {
	return store.Read(s, func(tx *tables.Tx) ([]wire.Peer, error) {
		const peerWeight = 16 << 10
		found := tables.Peers.Values(tx.Tx, kv.Range{After: kv.Word(after), Limit: tables.PageRows})
		for i := range found {
			if found[i].Mirrored = tx.Used(tables.MirrorPayer(found[i].Domain)); found[i].Mirrored > 0 {
				found[i].Offered = tx.Offered(found[i])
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

// Apply implements [store.Command].
func (c Locate) Apply(tx *tables.Tx) (wire.Peer, error) {
	peer := tx.Peer(c.Link.Domain)
	switch {
	case c.Linked:
		peer.Linked, peer.Blocked, peer.Found = true, false, 0
	case peer.Linked || peer.Blocked:
		return peer, nil
	default:
		peer.Found = tx.Now
	}
	if old := tx.Peer(c.Link.Domain).Key(); old != c.Link.Key {
		ungreet(tx, peer.Domain, old)
		peer.Nodes = nil
	}
	peer.Endpoints, peer.Pinned = c.Link.Endpoints, keys.Public{}
	peer.Keys = append(slices.DeleteFunc(peer.Keys, func(key keys.Public) bool { return key == c.Link.Key }), c.Link.Key)
	if len(peer.Keys) > maxPeerKeys {
		peer.Keys = slices.Delete(peer.Keys, 1, 2)
	}
	tables.Peers.Put(tx.Tx, kv.Word(peer.Domain), peer)
	return peer, nil
}

// SetNodes records the nodes that the holder of a key has announced, if a link or DNS
// gives that key for the domain.
type SetNodes struct {
	Domain keys.Domain
	Key    keys.Public
	Nodes  []string
}

// Apply implements [store.Command].
func (c SetNodes) Apply(tx *tables.Tx) (wire.Peer, error) {
	peer := tx.Peer(c.Domain)
	if len(peer.Endpoints) > 0 && peer.Key() == c.Key {
		peer.Nodes = c.Nodes
		tables.Peers.Put(tx.Tx, kv.Word(c.Domain), peer)
	}
	return peer, nil
}

// Greet lets a key log in for the domain that it belongs to. Only the key's
// holder causes this, so no domain can claim another's key by publishing it.
type Greet struct {
	Domain keys.Domain
	Key    keys.Public
}

// Apply implements [store.Command].
func (c Greet) Apply(tx *tables.Tx) (wire.Nothing, error) {
	if known, _ := tables.PeerKeys.Get(tx.Tx, c.Key[:]); known != c.Domain {
		tables.PeerKeys.Put(tx.Tx, c.Key[:], c.Domain)
	}
	return wire.Nothing{}, nil
}

// ungreet forgets that a key, which is no longer a domain's, has spoken for it.
func ungreet(tx *tables.Tx, domain keys.Domain, key keys.Public) {
	if known, _ := tables.PeerKeys.Get(tx.Tx, key[:]); known == domain {
		tables.PeerKeys.Delete(tx.Tx, key[:])
	}
}

// Shun blocks a domain, or else forgets its link, its pin and any block. The keys
// from links and DNS stay, so that mail from it still verifies.
type Shun struct {
	Domain keys.Domain
	Block  bool
}

// Apply implements [store.Command].
func (c Shun) Apply(tx *tables.Tx) (wire.Peer, error) {
	was := tx.Peer(c.Domain)
	peer := wire.Peer{Domain: c.Domain, Keys: was.Keys, Blocked: c.Block}
	if !c.Block && !was.Blocked && len(was.Endpoints) == 0 && !was.IsPinned() {
		return was, wire.NotFound.Errorf("%s is not a peer; `umsd peer ls` lists those that are", c.Domain)
	}
	ungreet(tx, c.Domain, was.Key())
	tables.Peers.Put(tx.Tx, kv.Word(c.Domain), peer)
	return was, nil
}
