package reading

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Keeps is [wire.Lender.Keeps].
func Keeps(s *store.Store, post target.Header) bool {
	key := tables.SpotKey(post, post.ID())
	kept, err := store.Read(s, func(tx *tables.Tx) (bool, error) { return tables.Spots.Has(tx.Tx, key), nil })
	return kept && err == nil
}

// LendEntry is [wire.Lender.Entry].
func LendEntry(s *store.Store, id target.EntryID) (target.Entry, error) {
	return store.Read(s, func(tx *tables.Tx) (target.Entry, error) {
		e, ok := tables.Entries.Get(tx.Tx, id[:])
		if !ok {
			return e.Entry, wire.NotFound.Errorf("%s does not have this entry", tx.Domain)
		}
		return e.Entry, nil
	})
}

// admitted is a TISM whose encoding was checked when it came, and has had checksums since.
type admitted tism.TISM

// LendTISM is [wire.Lender.TISM].
func LendTISM(s *store.Store, id tism.ID) (*tism.TISM, error) {
	return store.Read(s, func(tx *tables.Tx) (*tism.TISM, error) {
		t, ok := kv.Table[admitted](tables.TISMs).Get(tx.Tx, id[:])
		if !ok {
			return nil, tx.NoBody()
		}
		return (*tism.TISM)(&t), nil
	})
}
