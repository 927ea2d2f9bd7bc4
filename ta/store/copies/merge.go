package copies

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Merge adds what reconciliation found, removals before their victims. No rule
// of admission applies, and no quota short of its grace, since a replica has
// taken each item once already. It passes over what has expired, and posts outside
// a final list; while the target is [tables.Target.Unsealed], new posts are an error.
type Merge struct {
	// Account owns the targets, and has uploaded the large bodies. With none, the
	// items are from another agent, for any target here; a kept one then notes the
	// bodies that it is [Lacking].
	Account keys.Name
	Items   []target.Item
}

// Apply implements [store.Command].
func (c Merge) Apply(tx *tables.Tx) (wire.Cursor, error) {
	if err := tx.Resident(c.Account); err != nil {
		return wire.Cursor{}, err
	}
	from := tables.FromReplica
	if c.Account != "" {
		from = tables.FromOwner
	}
	var t *tables.Target
	for _, item := range c.Items {
		if t == nil || t.Charter.ID() != item.Entry.Target {
			var err error
			if t, err = tx.Target(item.Entry.Target); err != nil {
				return wire.Cursor{}, err
			}
		}
		if c.Account != "" && t.Owner != c.Account {
			return wire.Cursor{}, wire.Denied.Errorf("this target belongs to another account")
		}
		if err := tx.Merge(t, item, from); err != nil {
			return wire.Cursor{}, err
		}
	}
	if t != nil && c.Account != "" {
		tx.TrySeal(t)
	}
	return tx.Head(), nil
}
