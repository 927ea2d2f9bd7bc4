package copies

import (
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// remover returns the entry that has removed a post, if that is known.
func remover(tx *tables.Tx, id target.ID, victim target.EntryID) (target.EntryID, bool) {
	if remover, ok := tables.Removers.Get(tx.Tx, tables.EntryKey(id, victim)); ok {
		return remover, true
	}
	if e, _ := tables.Entries.Get(tx.Tx, victim[:]); e.Entry.Target == id {
		return tx.BarredBy(e.Entry.Header)
	}
	return target.EntryID{}, false
}

// Removals returns the entries that have removed any of some posts whose bodies
// stayed with their posters, as many as fit one reply.
func Removals(s *store.Store, id target.ID, victims []target.EntryID) ([]target.Item, error) {
	return store.Read(s, func(tx *tables.Tx) (items []target.Item, _ error) {
		if _, err := tx.Charted(id); err != nil {
			return nil, err
		}
		seen := map[target.EntryID]bool{}
		var budget wire.Budget
		for _, victim := range victims {
			remover, ok := remover(tx, id, victim)
			if !ok || seen[remover] {
				continue
			}
			e, _ := tables.Entries.Get(tx.Tx, remover[:])
			if !budget.Take(e.Entry.Weight()) {
				break
			}
			items, seen[remover] = append(items, target.Item{Entry: e.Entry}), true
		}
		return items, nil
	})
}
