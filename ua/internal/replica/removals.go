package replica

import (
	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	removed kv.Table[kv.Mark] = "removed" // target, victim or retracted spot
	bars    kv.Table[kv.Mark] = "bars"    // TISM, target, removal that bars it
)

func barKey(h target.Header) kv.Key { return listingKey(h.Bars, h.Target, h.ID()) }

// isRemoved reports whether a removal covers an entry.
func (tx *Tx) isRemoved(h target.Header) bool {
	if named := removed.Has(tx.DB, entryKey(h.Target, h.ID())); named || h.Pointer == nil {
		return named
	}
	prefix := kv.Join(h.Pointer.TISM[:], h.Target[:])
	later := kv.Range{Prefix: prefix, After: kv.Join(prefix, (h.Time + 1).Bytes()), Limit: 1}
	return bars.Count(tx.DB, later) > 0 || removed.Has(tx.DB, entryKey(h.Target, h.Spot()))
}

// carryOut hollows what an entry removes, and the copies of that which it covers.
func (tx *Tx) carryOut(h target.Header) {
	for _, victim := range h.Victims() {
		removed.Put(tx.DB, entryKey(h.Target, victim), kv.Mark{})
		tx.takeOut(h.Target, victim)
	}
	var copies kv.Key
	switch {
	case h.Retracts != nil:
		removed.Put(tx.DB, entryKey(h.Target, h.Spot()), kv.Mark{})
		copies = kv.Join(h.Retracts.Pointer.TISM[:], h.Target[:], h.Spot().Time().Bytes())
	case h.Bars != tism.ID{}:
		bars.Put(tx.DB, barKey(h), kv.Mark{})
		copies = kv.Join(h.Bars[:], h.Target[:])
	default:
		return
	}
	for _, l := range tx.listingsAt(copies) {
		if tx.isRemoved(tx.HeaderOf(l)) {
			tx.takeOut(l.Target, l.Entry)
		}
	}
}

// takeOut hollows a removal's victim.
func (tx *Tx) takeOut(t target.ID, victim target.EntryID) {
	if p := tx.HeaderOf(Listing{Target: t, Entry: victim}).Pointer; p != nil {
		tx.Index.Removed(t, p.TISM)
	}
	tx.hollow(t, victim)
}

// forgetRemoval goes with the expiry of an entry, which has outlived its victims.
func (tx *Tx) forgetRemoval(h target.Header) {
	for _, victim := range h.Victims() {
		removed.Delete(tx.DB, entryKey(h.Target, victim))
	}
	switch {
	case h.Retracts != nil:
		removed.Delete(tx.DB, entryKey(h.Target, h.Spot()))
	case h.Bars != tism.ID{}:
		bars.Delete(tx.DB, barKey(h))
	}
}
