package store

import (
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Unfollow takes someone else's target out of an account's feed. One that is
// not in it is no error.
type Unfollow struct {
	Account keys.Name
	Target  target.ID
}

func (c Unfollow) apply(tx *tx) (wire.Cursor, error) {
	key := followKey(c.Account, c.Target)
	f, ok := follows.Get(tx.Tx, key)
	if !ok {
		return tx.head(), nil
	}
	if f.Grant == nil {
		return wire.Cursor{}, wire.Denied.Errorf("this target is your own; close or destroy it instead")
	}
	tx.unfollow(c.Account, f)
	return tx.head(), nil
}

// unfollow ends a follow before its time.
func (tx *tx) unfollow(name keys.Name, f follow) {
	if f.Grant != nil {
		tx.unschedule(f.Grant.Expires, endFollow, followKey(name, f.Target))
	}
	tx.dropFollow(name, f)
}
