package tables

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// IsRemoved reports whether a removal here covers an entry, whose ID is given.
func (tx *Tx) IsRemoved(t *Target, h target.Header, id target.EntryID) bool {
	if removed.Has(tx.Tx, EntryKey(h.Target, id)) {
		return true
	}
	_, barred := tx.BarredBy(h)
	return barred || t.Charter.Descriptor.Retractable && h.Pointer != nil && removed.Has(tx.Tx, EntryKey(h.Target, h.Spot()))
}

// MessageKey is how a message's keys start in [Spots] and [Bars].
func MessageKey(id target.ID, message tism.ID) kv.Key { return kv.Join(id[:], message[:]) }

// SpotKey is a post's key in [Spots].
func SpotKey(h target.Header, id target.EntryID) kv.Key {
	return kv.Join(MessageKey(h.Target, h.Pointer.TISM), id[:])
}

// BarKey is a removal's key in [Bars].
func BarKey(h target.Header, id target.EntryID) kv.Key {
	return kv.Join(MessageKey(h.Target, h.Bars), id[:])
}

// BarredBy returns a removal that bars a post's message, and is later than the post.
func (tx *Tx) BarredBy(h target.Header) (target.EntryID, bool) {
	if h.Pointer != nil {
		prefix := MessageKey(h.Target, h.Pointer.TISM)
		for key := range Bars.ScanKeys(tx.Tx, kv.Range{Prefix: prefix, After: kv.Join(prefix, (h.Time + 1).Bytes())}) {
			return target.EntryID(key[len(prefix):]), true
		}
	}
	return target.EntryID{}, false
}

// CheckBar refuses a new post of a message that the owner has taken out. A removal
// cannot cover posts that are later than itself, since they would outlive it.
func (tx *Tx) CheckBar(h target.Header) error {
	if _, covered := tx.BarredBy(h); !covered && h.Pointer != nil && Bars.Any(tx.Tx, MessageKey(h.Target, h.Pointer.TISM)) {
		return wire.Denied.Errorf("the target's owner has taken this message out, and it cannot be posted there again")
	}
	return nil
}

// remove carries out an arrival that removes or retracts.
func (tx *Tx) remove(a *Arrival) {
	h := a.Item.Entry.Header
	// A poster's agent that keeps a body for the target may ask what became of it.
	asked := a.target.Kept() && !copiesBodies(a.target.Charter.Policy.Terms)
	for _, victim := range h.Victims() {
		removed.Put(tx.Tx, EntryKey(h.Target, victim), kv.Mark{})
		if uncopied := tx.strike(h.Target, victim); asked || uncopied {
			Removers.Put(tx.Tx, EntryKey(h.Target, victim), a.ID)
		}
	}
	switch {
	case h.Retracts != nil:
		spot := h.Spot()
		removed.Put(tx.Tx, EntryKey(h.Target, spot), kv.Mark{})
		tx.strikeCopies(h.Target, h.Retracts.Pointer.TISM, spot.Time().Bytes(), func(post target.Header) bool { return post.Spot() == spot })
	case h.Bars != tism.ID{}:
		Bars.Put(tx.Tx, BarKey(h, a.ID), kv.Mark{})
		tx.strikeCopies(h.Target, h.Bars, nil, func(post target.Header) bool { return post.Time < h.Time })
	}
}

// strikeCopies hollows the covered posts of a message, of those whose IDs start so.
func (tx *Tx) strikeCopies(id target.ID, message tism.ID, start []byte, covered func(target.Header) bool) {
	prefix := MessageKey(id, message)
	for _, key := range Spots.Keys(tx.Tx, kv.Range{Prefix: kv.Join(prefix, start)}) {
		post := target.EntryID(key[len(prefix):])
		if e, _ := Entries.Get(tx.Tx, post[:]); covered(e.Entry.Header) {
			tx.strike(id, post)
		}
	}
}

// strike hollows a target's entry, if it is here. It reports whether that had a
// large body which it did not hold.
func (tx *Tx) strike(id target.ID, victim target.EntryID) (uncopied bool) {
	e, ok := Entries.Get(tx.Tx, victim[:])
	if !ok || e.Entry.Target != id {
		tx.ReleaseVictim(id, victim)
		return false
	}
	uncopied = len(e.Entry.Box) > 0 && e.Entry.Pointer.Size > tism.MaxSmall && e.Extent != WithBody
	tx.hollow(&e)
	tx.endCustody(victim)
	Entries.Put(tx.Tx, victim[:], e)
	return uncopied
}

// forgetRemoval goes with the deletion of an entry, which has outlived its victims.
func (tx *Tx) forgetRemoval(h target.Header) {
	for _, victim := range h.Victims() {
		removed.Delete(tx.Tx, EntryKey(h.Target, victim))
		Removers.Delete(tx.Tx, EntryKey(h.Target, victim))
	}
	if h.Retracts != nil {
		removed.Delete(tx.Tx, EntryKey(h.Target, h.Spot()))
	}
	if h.Bars != (tism.ID{}) {
		Bars.Delete(tx.Tx, BarKey(h, h.ID()))
	}
}
