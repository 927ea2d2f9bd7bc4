package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/hookbook"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func (tx *tx) hooks() hookbook.Book { return hookbook.Book{Tx: tx.Tx} }

func (a *audit) hooks() {
	a.tx.hooks().Audit(func(name keys.Name) bool { return accounts.Has(a.tx.Tx, kv.Word(name)) }, a.fault)
}

// Hooks returns an account's hooks.
func (s *Store) Hooks(account keys.Name) ([]wire.Hook, error) {
	return read(s, func(tx *tx) ([]wire.Hook, error) { return tx.hooks().Of(account), nil })
}

// Hook returns a hook, and its target's charter.
func (s *Store) Hook(id keys.Hash) (wire.Hooked, error) {
	return read(s, func(tx *tx) (wire.Hooked, error) {
		hook, err := tx.hooks().Find(id)
		if err != nil {
			return wire.Hooked{}, err
		}
		t, err := tx.owned(hook.Target, "")
		if err != nil {
			return wire.Hooked{}, err
		}
		return wire.Hooked{Hook: hook, Charter: t.Charter}, tx.enabled(t.Owner)
	})
}

// SetHook changes a hook of an account, which must own its target.
type SetHook struct {
	Account keys.Name
	Change  wire.HookChange
}

func (c SetHook) apply(tx *tx) (wire.Nothing, error) {
	if c.Change.Target == (target.ID{}) {
		tx.hooks().Remove(c.Account, c.Change.ID)
		return wire.Nothing{}, nil
	}
	if _, err := tx.owned(c.Change.Target, c.Account); err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, tx.hooks().Put(c.Account, c.Change)
}

// PostByHook admits a post if its hook still stands. Like internet mail, it
// cannot take the last of its owner's quota.
type PostByHook wire.HookPost

func (c PostByHook) apply(tx *tx) (tism.ID, error) {
	hook, err := tx.hooks().Find(c.Hook)
	if err != nil {
		return tism.ID{}, err
	}
	if t, err := tx.shared(hook.Target); err == nil && tx.enabled(t.Owner) != nil {
		return tism.ID{}, wire.Disabled()
	}
	switch earlier, repeated := tx.hooks().Receipt(c.Hook, c.Key); {
	case repeated && earlier.Content != c.Content:
		return tism.ID{}, wire.Exists.Errorf("this key was used for another message, %s; give each message a key of its own", earlier.Message)
	case repeated:
		return earlier.Message, nil
	case hook.Target != c.Item.Entry.Target:
		return tism.ID{}, wire.Closed.Errorf("the hook leads to another target")
	}
	admission := wire.Admission{Items: []wire.MarkedItem{{Item: c.Item}}, Internet: true}
	if _, err := (Admit{Admission: admission}).apply(tx); err != nil {
		return tism.ID{}, err
	}
	id := c.Item.Entry.Pointer.TISM
	if c.Key != (keys.Hash{}) {
		tx.hooks().Remember(c.Hook, c.Key, hookbook.Receipt{Message: id, Content: c.Content})
	}
	return id, nil
}
