package keeping

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// consents returns an error unless the operator lets a domain make this agent a home.
func consents(tx *tables.Tx, domain keys.Domain, member bool) error {
	switch peer := tx.Peer(domain); {
	case peer.Allowed() > 0, member && tx.Offered(peer) > 0:
		return nil
	case peer.Linked:
		return wire.Denied.Errorf("%s does not mirror for %s; its operator can allow that with `umsd peer add --mirror SIZE`", tx.Domain, domain)
	}
	return wire.Denied.Errorf("%s does not mirror for %s; its operator must first run `umsd peer add` with the link of %[2]s", tx.Domain, domain)
}

// MirrorRoom answers [wire.MirrorRoom] for a peer, which may be a member of the tree.
func MirrorRoom(s *store.Store, domain keys.Domain, member bool) (int64, error) {
	return store.Read(s, func(tx *tables.Tx) (int64, error) {
		if s.Crowded() {
			return 0, tables.DiskFull(tx.Domain)
		}
		if err := consents(tx, domain, member); err != nil {
			return 0, err
		}
		return max(0, tx.MirrorRoom(tx.Peer(domain), tables.Ordinary)), nil
	})
}

// MirrorCost returns about what a new home would charge for a target of an account's, as
// it is now. That is nothing for any other.
func MirrorCost(s *store.Store, account keys.Name, id target.ID) (int64, error) {
	return store.Read(s, func(tx *tables.Tx) (cost int64, _ error) {
		if t, _ := tables.Targets.Get(tx.Tx, id[:]); t.Owner != account {
			return 0, nil
		}
		for _, listed := range tx.Listed(id) {
			e, _ := tables.Entries.Get(tx.Tx, listed[:])
			h, _ := tables.Holds.Get(tx.Tx, tables.HoldKey(e.Entry.Pointer.TISM, e.Payer))
			cost += e.Entry.Weight() + h.Cost()
		}
		return cost, nil
	})
}

// Allow sets how much this agent keeps as a home at a linked peer's word. It
// deletes nothing. Any room at all calls off a [Shed] that is not yet done.
type Allow wire.Allowance

// Apply implements [store.Command].
func (c Allow) Apply(tx *tables.Tx) (wire.Nothing, error) {
	peer := tx.Peer(c.Domain)
	if !peer.Linked {
		return wire.Nothing{}, wire.NotFound.Errorf("%s is not a linked peer; add it with `umsd peer add`", c.Domain)
	}
	peer.Allowance = &c.Bytes
	tables.Peers.Put(tx.Tx, kv.Word(c.Domain), peer)
	if c.Bytes > 0 {
		shed(tx, c.Domain, tables.NotShed)
	}
	return wire.Nothing{}, nil
}
