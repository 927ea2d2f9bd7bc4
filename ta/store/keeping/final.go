package keeping

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Seal gives a target the posts that its policy's final hash stands for, and
// drops any other post that it has.
type Seal struct {
	Target target.ID
	Posts  []target.EntryID
}

// Apply implements [store.Command].
func (c Seal) Apply(tx *tables.Tx) (wire.Cursor, error) {
	t, err := tx.Target(c.Target)
	if err != nil || t.Sealed || t.Charter.Alive(tx.Now) != nil {
		return tx.Head(), err
	}
	if target.FinalHash(c.Posts) != t.Charter.Policy.Final {
		return wire.Cursor{}, wire.Invalid.Errorf("this is not the final list that the target's owner signed")
	}
	tx.Seal(t, c.Posts)
	return tx.Head(), nil
}

// FinalList returns a page of a sealed target's final list, after an entry.
func FinalList(s *store.Store, id target.ID, after target.EntryID) ([]target.EntryID, error) {
	return store.Read(s, func(tx *tables.Tx) (posts []target.EntryID, _ error) {
		if t, err := tx.Target(id); err != nil || !t.Sealed {
			return nil, wire.Unavailable.Errorf("%s does not have the target's final list", tx.Domain)
		}
		for key := range tables.Finals.ScanKeys(tx.Tx, kv.Range{Prefix: id[:], After: tables.EntryKey(id, after), Limit: wire.FinalPage}) {
			posts = append(posts, target.EntryID(key[len(id):]))
		}
		return posts, nil
	})
}

// AnyGrant returns a grant by which some user here follows a target, or nil.
func AnyGrant(s *store.Store, id target.ID) (*target.Grant, error) {
	return store.Read(s, func(tx *tables.Tx) (*target.Grant, error) {
		for _, name := range tables.Followers.Scan(tx.Tx, kv.Range{Prefix: id[:]}) {
			if f, _ := tables.Follows.Get(tx.Tx, tables.FollowKey(name, id)); f.Grant != nil && f.Grant.Expires > tx.Now {
				return f.Grant, nil
			}
		}
		return nil, nil
	})
}
