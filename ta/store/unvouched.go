package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// UnvouchedPage bounds what [Store.Unvouched] returns.
const UnvouchedPage = 4096

// Unvouched returns the oldest posts that a cached list took from a poster or
// another carrier, and that no home has been seen to list since.
func (s *Store) Unvouched(id target.ID) ([]target.EntryID, error) {
	return read(s, func(tx *tx) (posts []target.EntryID, _ error) {
		for key := range unvouched.ScanKeys(tx.Tx, kv.Range{Prefix: id[:], Limit: UnvouchedPage}) {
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

//nolint:unparam // The results are those of every [Command].
func (c Vouch) apply(tx *tx) (wire.Nothing, error) {
	t, err := tx.target(c.Target)
	if err != nil {
		return wire.Nothing{}, err
	}
	for _, post := range c.Listed {
		unvouched.Delete(tx.Tx, removedKey(c.Target, post))
	}
	for _, post := range c.Unlisted {
		if t.Kept() || !unvouched.Has(tx.Tx, removedKey(c.Target, post)) {
			continue
		}
		e, _ := entries.Get(tx.Tx, post[:])
		if err := target.Admit(&t.Charter, tx.item(e.Entry), tx.now); err != nil && wire.Final(wire.Refusal(err)) {
			tx.dropEntry(t, post)
		}
	}
	return wire.Nothing{}, nil
}

func (a *audit) unvouched() {
	for key := range unvouched.ScanKeys(a.tx.Tx, everything) {
		id := target.ID(key)
		if e, ok := entries.Get(a.tx.Tx, key[len(id):]); !ok || e.Entry.Target != id {
			a.fault("entry %s waits for a home's word, and is missing", target.EntryID(key[len(id):]))
		}
	}
}
