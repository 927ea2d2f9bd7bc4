package store

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Unsealed reports whether the policy has a final hash, and this agent does not
// yet know the list behind it. Until a [Seal], it merges no posts.
func (t *Target) Unsealed() bool {
	return t.Charter.Policy.Final != keys.Hash{} && t.Charter.Policy.Phase == target.Closed && !t.Sealed && (t.Kept() || !t.Left)
}

// Seal gives a target the posts that its policy's final hash stands for, and
// drops any other post that it has.
type Seal struct {
	Target target.ID
	Posts  []target.EntryID
}

func (c Seal) apply(tx *tx) (wire.Cursor, error) {
	t, err := tx.target(c.Target)
	if err != nil || t.Sealed || t.Charter.Alive(tx.now) != nil {
		return tx.head(), err
	}
	if target.FinalHash(c.Posts) != t.Charter.Policy.Final {
		return wire.Cursor{}, wire.Invalid.Errorf("this is not the final list that the target's owner signed")
	}
	tx.seal(t, c.Posts)
	return tx.head(), nil
}

func (tx *tx) seal(t *Target, posts []target.EntryID) {
	id := t.Charter.ID()
	tx.forgetFinal(id)
	for _, post := range posts {
		finals.Put(tx.Tx, removedKey(id, post), kv.Mark{})
	}
	for _, post := range tx.posts(id) {
		if !finals.Has(tx.Tx, removedKey(id, post)) {
			tx.dropEntry(t, post)
			tx.endCustody(post)
		}
	}
	t.Sealed = true
	tx.put(t)
	tx.changes.Policies = append(tx.changes.Policies, id)
}

// trySeal seals a target whose posts here are exactly its final list.
func (tx *tx) trySeal(t *Target) {
	if t.Unsealed() {
		if posts := tx.posts(t.Charter.ID()); target.FinalHash(posts) == t.Charter.Policy.Final {
			tx.seal(t, posts)
		}
	}
}

// posts returns a target's list without its removals.
func (tx *tx) posts(id target.ID) []target.EntryID {
	return slices.DeleteFunc(tx.listed(id), func(entryID target.EntryID) bool {
		e, _ := entries.Get(tx.Tx, entryID[:])
		return e.Entry.Pointer == nil
	})
}

// outsideFinal reports whether an arrival is a post that the final list lacks.
func (tx *tx) outsideFinal(a *arrival) bool {
	return a.target.Sealed && a.item.Entry.Pointer != nil && !finals.Has(tx.Tx, removedKey(a.item.Entry.Target, a.id))
}

func (tx *tx) forgetFinal(id target.ID) {
	for _, key := range finals.Keys(tx.Tx, kv.Range{Prefix: id[:]}) {
		finals.Delete(tx.Tx, key)
	}
}

// FinalList returns a page of a sealed target's final list, after an entry.
func (s *Store) FinalList(id target.ID, after target.EntryID) ([]target.EntryID, error) {
	return read(s, func(tx *tx) (posts []target.EntryID, _ error) {
		if t, err := tx.target(id); err != nil || !t.Sealed {
			return nil, wire.Unavailable.Errorf("%s does not have the target's final list", tx.domain)
		}
		for key := range finals.ScanKeys(tx.Tx, kv.Range{Prefix: id[:], After: removedKey(id, after), Limit: wire.FinalPage}) {
			posts = append(posts, target.EntryID(key[len(id):]))
		}
		return posts, nil
	})
}

// AnyGrant returns a grant by which some user here follows a target, or nil.
func (s *Store) AnyGrant(id target.ID) (*target.Grant, error) {
	return read(s, func(tx *tx) (*target.Grant, error) {
		for _, name := range followers.Scan(tx.Tx, kv.Range{Prefix: id[:]}) {
			if f, _ := follows.Get(tx.Tx, followKey(name, id)); f.Grant != nil && f.Grant.Expires > tx.now {
				return f.Grant, nil
			}
		}
		return nil, nil
	})
}
