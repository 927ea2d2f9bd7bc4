package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Shedding is how far the operator has withdrawn from being a target's home.
type Shedding uint8

const (
	notShed Shedding = iota
	// HandingOver keeps the copy until the other homes have all of it.
	HandingOver
	// Discarding gives it up whatever they have.
	Discarding
)

// Allow sets how much this agent keeps as a home at a linked peer's word. It
// deletes nothing. Any room at all calls off a [Shed] that is not yet done.
type Allow wire.Allowance

func (c Allow) apply(tx *tx) (wire.Nothing, error) {
	peer := tx.peer(c.Domain)
	if !peer.Linked {
		return wire.Nothing{}, wire.NotFound.Errorf("%s is not a linked peer; add it with `umsd peer add`", c.Domain)
	}
	peer.Allowance = &c.Bytes
	peers.Put(tx.Tx, kv.Word(c.Domain), peer)
	if c.Bytes > 0 {
		tx.shed(c.Domain, notShed)
	}
	return wire.Nothing{}, nil
}

// Shed ends a peer's allowance, and has this agent leave the targets that it
// keeps at that peer's word. Its result is how many those are.
type Shed wire.ShedRequest

func (c Shed) apply(tx *tx) (int, error) {
	peer := tx.peer(c.Domain)
	if len(peer.Keys) == 0 && !peer.IsPinned() && (c.Domain == tx.domain || tx.used(mirrorPayer(c.Domain)) == 0) {
		return 0, wire.NotFound.Errorf("%s has never been a peer; `umsd peer ls` lists those that are", c.Domain)
	}
	peer.Allowance = new(int64(0))
	peers.Put(tx.Tx, kv.Word(c.Domain), peer)
	if c.Discard {
		return tx.shed(c.Domain, Discarding), nil
	}
	return tx.shed(c.Domain, HandingOver), nil
}

func (tx *tx) shed(sponsor keys.Domain, how Shedding) (count int) {
	for _, key := range replicated.Keys(tx.Tx, everything) {
		t, err := tx.target(target.ID(key))
		if err != nil || t.Sponsor != sponsor {
			continue
		}
		if count++; t.Shed != how {
			t.Shed = how
			t.Away = t.awayFrom(tx.domain)
			tx.publish(t)
		}
	}
	return count
}
