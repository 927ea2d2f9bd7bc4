package store

import (
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// OperatorLogin is [wire.OperatorLogin].
func (s *Store) OperatorLogin() (keys.Hash, error) {
	return read(s, func(tx *tx) (keys.Hash, error) {
		hash, _ := operatorLogins.Get(tx.Tx, only)
		return hash, nil
	})
}

// SetOperatorLogin is [wire.SetOperatorLogin].
type SetOperatorLogin struct{ Hash keys.Hash }

func (c SetOperatorLogin) apply(tx *tx) (wire.Nothing, error) { //nolint:unparam // The results are those of every [Command].
	if c.Hash == (keys.Hash{}) {
		operatorLogins.Delete(tx.Tx, only)
	} else {
		operatorLogins.Put(tx.Tx, only, c.Hash)
	}
	return wire.Nothing{}, nil
}
