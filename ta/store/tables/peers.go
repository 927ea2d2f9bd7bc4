package tables

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Peer returns what is remembered of a domain, which may be nothing.
func (tx *Tx) Peer(domain keys.Domain) wire.Peer {
	peer, _ := Peers.Get(tx.Tx, kv.Word(domain))
	peer.Domain = domain
	return peer
}

// Offered returns a peer's part of the agent's offer. One that is linked has its own
// allowance instead, and one that was shed has none.
func (tx *Tx) Offered(peer wire.Peer) int64 {
	if peer.Linked || peer.Blocked || peer.Allowance != nil || peer.Domain == tx.Domain {
		return 0
	}
	return tx.Offer.Each
}

// OfferTaken returns what is kept at the word of all who are not linked.
func (tx *Tx) OfferTaken() (taken int64) {
	for key, used := range Usage.Scan(tx.Tx, kv.Range{Prefix: kv.Key(mirrorPrefix)}) {
		if domain := keys.Domain(key[len(mirrorPrefix) : len(key)-1]); used > 0 && domain != tx.Domain && !tx.Peer(domain).Linked {
			taken += used
		}
	}
	return taken
}

// MirrorRoom returns how much more may be kept at a peer's word, which may be less than nothing.
func (tx *Tx) MirrorRoom(peer wire.Peer, u Urgency) int64 {
	left := func(limit, used int64) int64 {
		if u == Essential {
			limit += Grace(limit)
		}
		return limit - used
	}
	used := tx.Used(MirrorPayer(peer.Domain))
	if each := tx.Offered(peer); each > 0 {
		return min(left(each, used), left(tx.Offer.Total, tx.OfferTaken()))
	}
	return left(peer.Allowed(), used)
}

func (tx *Tx) affordMirror(domain keys.Domain, cost int64, u Urgency) error {
	if peer := tx.Peer(domain); cost > tx.MirrorRoom(peer, u) {
		return wire.Full.Errorf("the room that %s gives to targets of %s is full; its operator can raise it with `umsd peer add --mirror SIZE`", tx.Domain, domain)
	}
	return nil
}

// Membership is a place in the roll of the tree's members.
type Membership struct {
	Card *wire.MemberCard `cbor:"1,keyasint"`
	// Sponsor is the neighbour that first brought this card.
	Sponsor keys.Domain `cbor:"2,keyasint"`
}
