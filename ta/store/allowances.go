package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// offered returns a peer's part of the agent's offer. One that is linked has its own
// allowance instead, and one that was shed has none.
func (tx *tx) offered(peer wire.Peer) int64 {
	if peer.Linked || peer.Blocked || peer.Allowance != nil || peer.Domain == tx.domain {
		return 0
	}
	return tx.offer.Each
}

// offerTaken returns what is kept at the word of all who are not linked.
func (tx *tx) offerTaken() (taken int64) {
	for key, used := range usage.Scan(tx.Tx, kv.Range{Prefix: kv.Key(mirrorPrefix)}) {
		if domain := keys.Domain(key[len(mirrorPrefix) : len(key)-1]); used > 0 && domain != tx.domain && !tx.peer(domain).Linked {
			taken += used
		}
	}
	return taken
}

// consents returns an error unless the operator lets a domain make this agent a home.
func (tx *tx) consents(domain keys.Domain, member bool) error {
	switch peer := tx.peer(domain); {
	case peer.Allowed() > 0, member && tx.offered(peer) > 0:
		return nil
	case peer.Linked:
		return wire.Denied.Errorf("%s does not mirror for %s; its operator can allow that with `umsd peer add --mirror SIZE`", tx.domain, domain)
	}
	return wire.Denied.Errorf("%s does not mirror for %s; its operator must first run `umsd peer add` with the link of %[2]s", tx.domain, domain)
}

// mirrorRoom returns how much more may be kept at a peer's word, which may be less than nothing.
func (tx *tx) mirrorRoom(peer wire.Peer, u urgency) int64 {
	left := func(limit, used int64) int64 {
		if u == essential {
			limit += grace(limit)
		}
		return limit - used
	}
	used := tx.used(mirrorPayer(peer.Domain))
	if each := tx.offered(peer); each > 0 {
		return min(left(each, used), left(tx.offer.Total, tx.offerTaken()))
	}
	return left(peer.Allowed(), used)
}

func (tx *tx) affordMirror(domain keys.Domain, cost int64, u urgency) error {
	if peer := tx.peer(domain); cost > tx.mirrorRoom(peer, u) {
		return wire.Full.Errorf("the room that %s gives to targets of %s is full; its operator can raise it with `umsd peer add --mirror SIZE`", tx.domain, domain)
	}
	return nil
}

// MirrorRoom answers [wire.MirrorRoom] for a peer, which may be a member of the tree.
func (s *Store) MirrorRoom(domain keys.Domain, member bool) (int64, error) {
	return read(s, func(tx *tx) (int64, error) {
		if s.Crowded() {
			return 0, diskFull(tx.domain)
		}
		if err := tx.consents(domain, member); err != nil {
			return 0, err
		}
		return max(0, tx.mirrorRoom(tx.peer(domain), ordinary)), nil
	})
}

// MirrorCost returns about what a new home would charge for a target of an account's, as
// it is now. That is nothing for any other.
func (s *Store) MirrorCost(account keys.Name, id target.ID) (int64, error) {
	return read(s, func(tx *tx) (cost int64, _ error) {
		if t, _ := targets.Get(tx.Tx, id[:]); t.Owner != account {
			return 0, nil
		}
		for _, listed := range tx.listed(id) {
			e, _ := entries.Get(tx.Tx, listed[:])
			h, _ := holds.Get(tx.Tx, holdKey(e.Entry.Pointer.TISM, e.Payer))
			cost += e.Entry.Weight() + h.cost()
		}
		return cost, nil
	})
}
