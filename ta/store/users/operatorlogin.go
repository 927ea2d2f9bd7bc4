package users

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

// OperatorLogin is [wire.OperatorLogin].
func OperatorLogin(s *store.Store) (keys.Hash, error) {
	return store.Read(s, func(tx *tables.Tx) (keys.Hash, error) {
		hash, _ := tables.OperatorLogins.Get(tx.Tx, tables.OnlyRow)
		return hash, nil
	})
}

// SetOperatorLogin is [wire.SetOperatorLogin].
type SetOperatorLogin struct{ Hash keys.Hash }

// Apply implements [store.Command].
func (c SetOperatorLogin) Apply(tx *tables.Tx) (wire.Nothing, error) {
	if c.Hash == (keys.Hash{}) {
		tables.OperatorLogins.Delete(tx.Tx, tables.OnlyRow)
	} else {
		tables.OperatorLogins.Put(tx.Tx, tables.OnlyRow, c.Hash)
	}
	return wire.Nothing{}, nil
}
