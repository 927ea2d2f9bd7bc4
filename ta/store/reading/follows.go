package reading

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// MaxFollows bounds the targets of others that one account follows. A sync may
// ask the home of each, and name them all in its reply.
const MaxFollows = 4096

// Follow lets an account sync a target until its grant expires. A foreign
// target gets a cached copy, empty at first.
type Follow struct {
	Account keys.Name
	Charter *target.Charter
	Grant   target.Grant
	// Homes are those that the account's device knows of.
	Homes []keys.Domain
}

// Apply implements [store.Command].
func (c Follow) Apply(tx *tables.Tx) (wire.Cursor, error) {
	id := c.Charter.ID()
	old, following := tables.Follows.Get(tx.Tx, tables.FollowKey(c.Account, id))
	if following && (old.Grant == nil || old.Grant.Expires >= c.Grant.Expires) {
		tx.Rumour(id, c.Homes)
		return tx.Head(), nil
	}
	if following {
		tx.Unschedule(old.Grant.Expires, tables.EndFollow, tables.FollowKey(c.Account, id))
	} else if err := mayFollow(tx, c.Account); err != nil {
		return wire.Cursor{}, err
	}
	seq := tx.TellAccount(c.Account, tables.Event{Followed: id}, old.Seq)
	tx.AddFollow(c.Account, tables.Follow{Target: id, Grant: &c.Grant, Seq: seq})
	tx.Schedule(c.Grant.Expires, tables.EndFollow, tables.FollowKey(c.Account, id))
	if !tables.Targets.Has(tx.Tx, id[:]) {
		tx.AddTarget(&tables.Target{Charter: *c.Charter})
	}
	defer tx.Rumour(id, c.Homes)
	return keeping.Learn{Charter: c.Charter}.Apply(tx)
}

func mayFollow(tx *tables.Tx, name keys.Name) error {
	if tables.Follows.Count(tx.Tx, kv.Range{Prefix: kv.Word(name)}) >= MaxFollows && granted(tx, name) >= MaxFollows {
		return wire.TooLarge.Errorf("an account may follow %d targets of others", MaxFollows)
	}
	return tx.Afford(tables.Payer(name), tables.FollowWeight+tables.TargetWeight, tables.Essential, tables.Yours)
}

// granted counts the targets of others that an account follows.
func granted(tx *tables.Tx, name keys.Name) (count int) {
	for _, f := range tables.Follows.Scan(tx.Tx, kv.Range{Prefix: kv.Word(name)}) {
		if f.Grant != nil {
			count++
		}
	}
	return count
}

// Target returns a target if the account may list it.
func Target(s *store.Store, name keys.Name, id target.ID) (tables.Reading, error) {
	return store.Read(s, func(tx *tables.Tx) (tables.Reading, error) {
		if f, ok := tables.Follows.Get(tx.Tx, tables.FollowKey(name, id)); ok {
			if reading, ok := tx.Reading(f); ok {
				return reading, nil
			}
		}
		return tables.Reading{}, wire.Denied.Wrap(target.ErrNoGrant)
	})
}

// Followed returns the targets that an account owns or follows.
func Followed(s *store.Store, name keys.Name) ([]target.ID, error) {
	return store.Read(s, func(tx *tables.Tx) ([]target.ID, error) { return tx.Followed(name), nil })
}

// Unfollow takes someone else's target out of an account's feed. One that is
// not in it is no error.
type Unfollow struct {
	Account keys.Name
	Target  target.ID
}

// Apply implements [store.Command].
func (c Unfollow) Apply(tx *tables.Tx) (wire.Cursor, error) {
	key := tables.FollowKey(c.Account, c.Target)
	f, ok := tables.Follows.Get(tx.Tx, key)
	if !ok {
		return tx.Head(), nil
	}
	if f.Grant == nil {
		return wire.Cursor{}, wire.Denied.Errorf("this target is your own; close or destroy it instead")
	}
	tx.Unfollow(c.Account, f)
	return tx.Head(), nil
}
