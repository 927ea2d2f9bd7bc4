package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// isRemoved reports whether a removal here covers an entry, whose ID is given.
func (tx *tx) isRemoved(t *Target, h target.Header, id target.EntryID) bool {
	if removed.Has(tx.Tx, removedKey(h.Target, id)) {
		return true
	}
	_, barred := tx.barredBy(h)
	return barred || t.Charter.Descriptor.Retractable && h.Pointer != nil && removed.Has(tx.Tx, removedKey(h.Target, h.Spot()))
}

func messageKey(id target.ID, message tism.ID) kv.Key { return kv.Join(id[:], message[:]) }

func spotKey(h target.Header, id target.EntryID) kv.Key {
	return kv.Join(messageKey(h.Target, h.Pointer.TISM), id[:])
}

func barKey(h target.Header, id target.EntryID) kv.Key {
	return kv.Join(messageKey(h.Target, h.Bars), id[:])
}

// barredBy returns a removal that bars a post's message, and is later than the post.
func (tx *tx) barredBy(h target.Header) (target.EntryID, bool) {
	if h.Pointer != nil {
		prefix := messageKey(h.Target, h.Pointer.TISM)
		for key := range bars.ScanKeys(tx.Tx, kv.Range{Prefix: prefix, After: kv.Join(prefix, (h.Time + 1).Bytes())}) {
			return target.EntryID(key[len(prefix):]), true
		}
	}
	return target.EntryID{}, false
}

// checkBar refuses a new post of a message that the owner has taken out. A removal
// cannot cover posts that are later than itself, since they would outlive it.
func (tx *tx) checkBar(h target.Header) error {
	if _, covered := tx.barredBy(h); !covered && h.Pointer != nil && bars.Any(tx.Tx, messageKey(h.Target, h.Pointer.TISM)) {
		return wire.Denied.Errorf("the target's owner has taken this message out, and it cannot be posted there again")
	}
	return nil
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
	switch {
	case h.Retracts != nil:
		spot := h.Spot()
		removed.Put(tx.Tx, removedKey(h.Target, spot), kv.Mark{})
		tx.strikeCopies(h.Target, h.Retracts.Pointer.TISM, spot.Time().Bytes(), func(post target.Header) bool { return post.Spot() == spot })
	case h.Bars != tism.ID{}:
		bars.Put(tx.Tx, barKey(h, a.id), kv.Mark{})
		tx.strikeCopies(h.Target, h.Bars, nil, func(post target.Header) bool { return post.Time < h.Time })
	}
}

// strikeCopies hollows the covered posts of a message, of those whose IDs start so.
func (tx *tx) strikeCopies(id target.ID, message tism.ID, start []byte, covered func(target.Header) bool) {
	prefix := messageKey(id, message)
	for _, key := range spots.Keys(tx.Tx, kv.Range{Prefix: kv.Join(prefix, start)}) {
		post := target.EntryID(key[len(prefix):])
		if e, _ := entries.Get(tx.Tx, post[:]); covered(e.Entry.Header) {
			tx.strike(id, post)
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
	if h.Bars != (tism.ID{}) {
		bars.Delete(tx.Tx, barKey(h, h.ID()))
	}
}

// remover returns the entry that has removed a post, if that is known.
func (tx *tx) remover(id target.ID, victim target.EntryID) (target.EntryID, bool) {
	if remover, ok := removers.Get(tx.Tx, removedKey(id, victim)); ok {
		return remover, true
	}
	if e, _ := entries.Get(tx.Tx, victim[:]); e.Entry.Target == id {
		return tx.barredBy(e.Entry.Header)
	}
	return target.EntryID{}, false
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
			remover, ok := tx.remover(id, victim)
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
