package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// isRemoved reports whether a removal here covers an entry, whose ID is given.
func (tx *tx) isRemoved(t *Target, h target.Header, id target.EntryID) bool {
	return removed.Has(tx.Tx, removedKey(h.Target, id)) ||
		t.Charter.Descriptor.Retractable && h.Pointer != nil && removed.Has(tx.Tx, removedKey(h.Target, h.Spot()))
}

func spotKey(h target.Header, id target.EntryID) kv.Key {
	return kv.Join(removedKey(h.Target, h.Spot()), id[:])
}

// noteSpot lets a retraction find a new post, even if that is a copy of its
// victim with the box sealed again.
func (tx *tx) noteSpot(a *arrival) bool {
	spotted := a.item.TISM != nil && a.target.Charter.Descriptor.Retractable
	if spotted {
		spots.Put(tx.Tx, spotKey(a.item.Entry.Header, a.id), kv.Mark{})
	}
	return spotted
}

// remove carries out an arrival that removes or retracts.
func (tx *tx) remove(a *arrival) {
	h := a.item.Entry.Header
	// A poster's agent that keeps a body for the target may ask what became of it.
	asked := a.target.Kept() && !copiesBodies(a.target.Charter.Policy.Terms)
	for _, victim := range h.Victims() {
		removed.Put(tx.Tx, removedKey(h.Target, victim), kv.Mark{})
		if uncopied := tx.strike(h.Target, victim); asked || uncopied {
			removers.Put(tx.Tx, removedKey(h.Target, victim), a.id)
		}
	}
	if h.Retracts != nil {
		spot := removedKey(h.Target, h.Spot())
		removed.Put(tx.Tx, spot, kv.Mark{})
		for _, key := range spots.Keys(tx.Tx, kv.Range{Prefix: spot}) {
			tx.strike(h.Target, target.EntryID(key[len(spot):]))
		}
	}
}

// strike hollows a target's entry, if it is here. It reports whether that had a
// large body which it did not hold.
func (tx *tx) strike(id target.ID, victim target.EntryID) (uncopied bool) {
	e, ok := entries.Get(tx.Tx, victim[:])
	if !ok || e.Entry.Target != id {
		tx.releaseVictim(id, victim)
		return false
	}
	uncopied = len(e.Entry.Box) > 0 && e.Entry.Pointer.Size > tism.MaxSmall && e.Extent != withBody
	tx.hollow(&e)
	tx.endCustody(victim)
	entries.Put(tx.Tx, victim[:], e)
	return uncopied
}

// forgetRemoval goes with the deletion of an entry, which has outlived its victims.
func (tx *tx) forgetRemoval(h target.Header) {
	for _, victim := range h.Victims() {
		removed.Delete(tx.Tx, removedKey(h.Target, victim))
		removers.Delete(tx.Tx, removedKey(h.Target, victim))
	}
	if h.Retracts != nil {
		removed.Delete(tx.Tx, removedKey(h.Target, h.Spot()))
	}
}

// Removals returns the entries that have removed any of some posts whose bodies
// stayed with their posters, as many as fit one reply.
func (s *Store) Removals(id target.ID, victims []target.EntryID) ([]target.Item, error) {
	return read(s, func(tx *tx) (items []target.Item, _ error) {
		if _, err := tx.charted(id); err != nil {
			return nil, err
		}
		seen := map[target.EntryID]bool{}
		var budget wire.Budget
		for _, victim := range victims {
			remover, ok := removers.Get(tx.Tx, removedKey(id, victim))
			if !ok || seen[remover] {
				continue
			}
			e, _ := entries.Get(tx.Tx, remover[:])
			if !budget.Take(e.Entry.Weight()) {
				break
			}
			items, seen[remover] = append(items, target.Item{Entry: e.Entry}), true
		}
		return items, nil
	})
}
