package tables

import (
	"example.org/ums/internal/kv"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Provenance says whose list a merged item is from.
type Provenance uint8

// The lists that are merged.
const (
	FromReplica Provenance = iota
	// FromOwner items come from the owner's device, which has uploaded their large bodies.
	FromOwner
	// FromLastAgent items are from the agent that the owner has left, whose list needs no final one.
	FromLastAgent
)

// Merge adds an item that a replica has taken once already, or changes nothing.
func (tx *Tx) Merge(t *Target, item target.Item, from Provenance) error {
	a := tx.Arrive(t, item)
	expired := t.Charter.Alive(tx.Now) != nil || item.Entry.Time < t.Charter.Descriptor.Cut(tx.Now)
	// Taking a hollow entry on trust would let a replica censor it for good.
	if a == nil || expired || item.Entry.Hollow() && !tx.IsRemoved(t, item.Entry.Header, a.ID) || tx.outsideFinal(a) {
		return nil
	}
	if t.Charter.Descriptor.Unstored || t.Left && !tx.KeepsList(t, replication.Received) {
		return nil
	}
	if from == FromReplica && item.Entry.Pointer != nil && t.Unsealed() {
		return wire.Unavailable.Errorf("the target is closed, and %s is waiting for its final list", tx.Domain)
	}
	if t.Owner != "" {
		// Nothing says now who brought it, and an import must not come back to
		// fill the share of strangers.
		a.Payer = Payer(t.Owner)
	}
	lacks := from != FromOwner && a.Extent == WithBody && tx.NeedBody(item.Entry.Pointer.TISM, item.TISM) != nil
	if lacks {
		a.Extent = false
	}
	if err := tx.roomFor(a); err != nil {
		return err
	}
	tx.Insert(a)
	if lacks && t.Kept() {
		Lacking.Put(tx.Tx, EntryKey(item.Entry.Target, a.ID), kv.Mark{})
	}
	return nil
}
