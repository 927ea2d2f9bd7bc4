package tables

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
)

// Unsealed reports whether the policy has a final hash, and this agent does not
// yet know the list behind it. Until a [keeping.Seal], it merges no posts.
func (t *Target) Unsealed() bool {
	return t.Charter.Policy.Final != keys.Hash{} && t.Charter.Policy.Phase == target.Closed && !t.Sealed && (t.Kept() || !t.Left)
}

// Seal records a target's final list, and deletes its other posts.
func (tx *Tx) Seal(t *Target, posts []target.EntryID) {
	id := t.Charter.ID()
	tx.forgetFinal(id)
	for _, post := range posts {
		Finals.Put(tx.Tx, EntryKey(id, post), kv.Mark{})
	}
	for _, post := range tx.Posts(id) {
		if !Finals.Has(tx.Tx, EntryKey(id, post)) {
			tx.DropEntry(t, post)
			tx.endCustody(post)
		}
	}
	t.Sealed = true
	tx.PutTarget(t)
	tx.Changes.Policies = append(tx.Changes.Policies, id)
}

// TrySeal seals a target whose posts here are exactly its final list.
func (tx *Tx) TrySeal(t *Target) {
	if t.Unsealed() {
		if posts := tx.Posts(t.Charter.ID()); target.FinalHash(posts) == t.Charter.Policy.Final {
			tx.Seal(t, posts)
		}
	}
}

// Posts returns a target's list without its removals.
func (tx *Tx) Posts(id target.ID) []target.EntryID {
	return slices.DeleteFunc(tx.Listed(id), func(entryID target.EntryID) bool {
		e, _ := Entries.Get(tx.Tx, entryID[:])
		return e.Entry.Pointer == nil
	})
}

// outsideFinal reports whether an arrival is a post that the final list lacks.
func (tx *Tx) outsideFinal(a *Arrival) bool {
	return a.target.Sealed && a.Item.Entry.Pointer != nil && !Finals.Has(tx.Tx, EntryKey(a.Item.Entry.Target, a.ID))
}

func (tx *Tx) forgetFinal(id target.ID) {
	for _, key := range Finals.Keys(tx.Tx, kv.Range{Prefix: id[:]}) {
		Finals.Delete(tx.Tx, key)
	}
}
