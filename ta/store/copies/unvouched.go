package copies

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// UnvouchedPage bounds what [Unvouched] returns.
const UnvouchedPage = 4096

// Unvouched returns the oldest posts that a cached list took from a poster or
// another carrier, and that no home has been seen to list since.
func Unvouched(s *store.Store, id target.ID) ([]target.EntryID, error) {
	return store.Read(s, func(tx *tables.Tx) (posts []target.EntryID, _ error) {
		for key := range tables.Unvouched.ScanKeys(tx.Tx, kv.Range{Prefix: id[:], Limit: UnvouchedPage}) {
			posts = append(posts, target.EntryID(key[len(id):]))
		}
		return posts, nil
	})
}

// Vouch records which unvouched posts a home lists. One that it does not, and
// that the policy would not admit now, leaves a cached list: it was refused, or
// will be. Should another home have it after all, it comes back from there.
type Vouch struct {
	Target           target.ID
	Listed, Unlisted []target.EntryID
}

// Apply implements [store.Command].
func (c Vouch) Apply(tx *tables.Tx) (wire.Nothing, error) {
	t, err := tx.Target(c.Target)
	if err != nil {
		return wire.Nothing{}, err
	}
	for _, post := range c.Listed {
		tables.Unvouched.Delete(tx.Tx, tables.EntryKey(c.Target, post))
	}
	for _, post := range c.Unlisted {
		if t.Kept() || !tables.Unvouched.Has(tx.Tx, tables.EntryKey(c.Target, post)) {
			continue
		}
		e, _ := tables.Entries.Get(tx.Tx, post[:])
		if err := target.Admit(&t.Charter, tx.Item(e.Entry), tx.Now); err != nil && wire.Final(wire.Refusal(err)) {
			tx.DropEntry(t, post)
		}
	}
	return wire.Nothing{}, nil
}
