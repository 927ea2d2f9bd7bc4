package outbound

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Wards returns a page of the charters of the targets for which bodies are in
// custody here, after an ID.
func Wards(s *store.Store, after target.ID) ([]target.Charter, error) {
	return store.Read(s, func(tx *tables.Tx) ([]target.Charter, error) {
		return tables.Wards.Values(tx.Tx, kv.Range{After: after[:], Limit: tables.PageRows}), nil
	})
}

// Custodies returns up to [wire.MaxItems] of a target's entries whose bodies are
// in custody here, after one.
func Custodies(s *store.Store, id target.ID, after target.EntryID) ([]target.EntryID, error) {
	return store.Read(s, func(tx *tables.Tx) (ids []target.EntryID, _ error) {
		for key := range tables.Custodies.ScanKeys(tx.Tx, kv.Range{Prefix: id[:], After: tables.EntryKey(id, after), Limit: wire.MaxItems}) {
			ids = append(ids, target.EntryID(key[len(id):]))
		}
		return ids, nil
	})
}

// Release ends the custodies that a target's charter, or some of its removals,
// leave no reason for. Their signatures have been checked.
type Release struct {
	Charter  *target.Charter
	Removals []target.Item
	// Posts are those that the removals were asked about.
	Posts []target.EntryID
}

// Apply implements [store.Command].
func (c Release) Apply(tx *tables.Tx) (wire.Nothing, error) {
	id := c.Charter.ID()
	tx.AmendWard(c.Charter)
	// A target that is kept here says for itself when it has ended.
	if t, err := tx.Shared(id); c.Charter.Alive(tx.Now) != nil && (err != nil || !t.Kept()) {
		tx.ReleaseAll(id)
	}
	barred := map[tism.ID]tism.Time{}
	for _, removal := range c.Removals {
		barred[removal.Entry.Bars] = max(barred[removal.Entry.Bars], removal.Entry.Time)
		for _, victim := range removal.Entry.Victims() {
			tx.ReleaseVictim(id, victim)
		}
	}
	for _, post := range c.Posts {
		if p, _ := tables.Postings.Get(tx.Tx, post[:]); post.Time() < barred[p.Holds] {
			tx.ReleaseVictim(id, post)
		}
	}
	return wire.Nothing{}, nil
}
