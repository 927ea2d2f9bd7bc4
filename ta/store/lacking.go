package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Lacking returns a page of the items of a kept target whose large bodies should
// be here and are not, after an entry. Fetch each under a [LeaseLacking], and then
// [Attach] it.
func (s *Store) Lacking(id target.ID, after target.EntryID) ([]target.Item, error) {
	const step = 64 // Each has its chunk hashes.
	return read(s, func(tx *tx) (items []target.Item, _ error) {
		for key := range lacking.ScanKeys(tx.Tx, kv.Range{Prefix: id[:], After: removedKey(id, after), Limit: step}) {
			e, _ := entries.Get(tx.Tx, key[len(id):])
			items = append(items, tx.item(e.Entry))
		}
		return items, nil
	})
}

// lacks returns an entry that is waiting for its large body.
func (tx *tx) lacks(id target.EntryID) (entry, bool) {
	e, ok := entries.Get(tx.Tx, id[:])
	return e, ok && lacking.Has(tx.Tx, removedKey(e.Entry.Target, id))
}

// LeaseLacking makes room for the body that an entry lacks, at the cost of
// whoever pays for the entry. Its result says whether the body is whole already.
type LeaseLacking struct{ Entry target.EntryID }

func (c LeaseLacking) apply(tx *tx) (bool, error) {
	e, ok := tx.lacks(c.Entry)
	if !ok {
		return false, wire.NotFound.Errorf("no entry here waits for this body")
	}
	return tx.lease(tx.tism(e.Entry.Pointer.TISM), e.Payer, peerLease, recipients)
}

// Attach makes an entry hold the body that it lacked, which must be whole by now.
// It does nothing to an entry that lacks none.
type Attach struct{ Entry target.EntryID }

func (c Attach) apply(tx *tx) (wire.Nothing, error) {
	if e, ok := tx.lacks(c.Entry); ok {
		return wire.Nothing{}, tx.attach(c.Entry, e)
	}
	return wire.Nothing{}, nil
}

func (tx *tx) attach(id target.EntryID, e entry) error {
	message := e.Entry.Pointer.TISM
	t := tx.tism(message)
	if err := tx.afford(e.Payer, tx.holdCost(message, t, e.Payer, withBody), essential, recipients); err != nil {
		return err
	}
	if err := tx.needBody(message, t); err != nil {
		return err
	}
	tx.hold(message, t, e.Payer, withBody)
	tx.release(message, e.Payer, e.Extent)
	tx.endLease(message, e.Payer)
	e.Extent = withBody
	entries.Put(tx.Tx, id[:], e)
	lacking.Delete(tx.Tx, removedKey(e.Entry.Target, id))
	return nil
}

// HoldsBody reports whether an entry here holds a large body.
func (s *Store) HoldsBody(id target.EntryID) (bool, error) {
	return read(s, func(tx *tx) (bool, error) {
		e, _ := entries.Get(tx.Tx, id[:])
		return e.Extent == withBody, nil
	})
}
