package intake

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/hookbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Hooks returns an account's hooks.
func Hooks(s *store.Store, account keys.Name) ([]wire.Hook, error) {
	return store.Read(s, func(tx *tables.Tx) ([]wire.Hook, error) { return tx.Hooks().Of(account), nil })
}

// Hook returns a hook, and its target's charter.
func Hook(s *store.Store, id keys.Hash) (wire.Hooked, error) {
	return store.Read(s, func(tx *tables.Tx) (wire.Hooked, error) {
		hook, err := tx.Hooks().Find(id)
		if err != nil {
			return wire.Hooked{}, err
		}
		t, err := tx.Owned(hook.Target, "")
		if err != nil {
			return wire.Hooked{}, err
		}
		return wire.Hooked{Hook: hook, Charter: t.Charter}, tx.Enabled(t.Owner)
	})
}

// SetHook changes a hook of an account, which must own its target.
type SetHook struct {
	Account keys.Name
	Change  wire.HookChange
}

// Apply implements [store.Command].
func (c SetHook) Apply(tx *tables.Tx) (wire.Nothing, error) {
	if c.Change.Target == (target.ID{}) {
		tx.Hooks().Remove(c.Account, c.Change.ID)
		return wire.Nothing{}, nil
	}
	if _, err := tx.Owned(c.Change.Target, c.Account); err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, tx.Hooks().Put(c.Account, c.Change)
}

// PostByHook admits a post if its hook still stands. Like internet mail, it
// cannot take the last of its owner's quota.
type PostByHook wire.HookPost

// Apply implements [store.Command].
func (c PostByHook) Apply(tx *tables.Tx) (tism.ID, error) {
	hook, err := tx.Hooks().Find(c.Hook)
	if err != nil {
		return tism.ID{}, err
	}
	if t, err := tx.Shared(hook.Target); err == nil && tx.Enabled(t.Owner) != nil {
		return tism.ID{}, wire.Disabled()
	}
	switch earlier, repeated := tx.Hooks().Receipt(c.Hook, c.Key); {
	case repeated && earlier.Content != c.Content:
		return tism.ID{}, wire.Exists.Errorf("this key was used for another message, %s; give each message a key of its own", earlier.Message)
	case repeated:
		return earlier.Message, nil
	case hook.Target != c.Item.Entry.Target:
		return tism.ID{}, wire.Closed.Errorf("the hook leads to another target")
	}
	admission := wire.Admission{Items: []wire.MarkedItem{{Item: c.Item}}, Internet: true}
	if _, err := (Admit{Admission: admission}).Apply(tx); err != nil {
		return tism.ID{}, err
	}
	id := c.Item.Entry.Pointer.TISM
	if c.Key != (keys.Hash{}) {
		tx.Hooks().Remember(c.Hook, c.Key, hookbook.Receipt{Message: id, Content: c.Content})
	}
	return id, nil
}
