package copies

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Lacking returns a page of the items of a kept target whose large bodies should
// be here and are not, after an entry. Fetch each under a [LeaseLacking], and then
// [Attach] it.
func Lacking(s *store.Store, id target.ID, after target.EntryID) ([]target.Item, error) {
	const step = 64 // Each has its chunk hashes.
	return store.Read(s, func(tx *tables.Tx) (items []target.Item, _ error) {
		for key := range tables.Lacking.ScanKeys(tx.Tx, kv.Range{Prefix: id[:], After: tables.EntryKey(id, after), Limit: step}) {
			e, _ := tables.Entries.Get(tx.Tx, key[len(id):])
			items = append(items, tx.Item(e.Entry))
		}
		return items, nil
	})
}

// LeaseLacking makes room for the body that an entry lacks, at the cost of
// whoever pays for the entry. Its result says whether the body is whole already.
type LeaseLacking struct{ Entry target.EntryID }

// Apply implements [store.Command].
func (c LeaseLacking) Apply(tx *tables.Tx) (bool, error) {
	e, ok := tx.Lacks(c.Entry)
	if !ok {
		return false, wire.NotFound.Errorf("no entry here waits for this body")
	}
	return tx.Lease(tx.TISM(e.Entry.Pointer.TISM), e.Payer, tables.PeerLease, tables.Recipients)
}

// Attach makes an entry hold the body that it lacked, which must be whole by now.
// It does nothing to an entry that lacks none.
type Attach struct{ Entry target.EntryID }

// Apply implements [store.Command].
func (c Attach) Apply(tx *tables.Tx) (wire.Nothing, error) {
	if e, ok := tx.Lacks(c.Entry); ok {
		return wire.Nothing{}, tx.Attach(c.Entry, e)
	}
	return wire.Nothing{}, nil
}

// HoldsBody reports whether an entry here holds a large body.
func HoldsBody(s *store.Store, id target.EntryID) (bool, error) {
	return store.Read(s, func(tx *tables.Tx) (bool, error) {
		e, _ := tables.Entries.Get(tx.Tx, id[:])
		return e.Extent == tables.WithBody, nil
	})
}
