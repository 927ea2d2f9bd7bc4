package reading

import (
	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// List gives read access to a target's content list.
func List(s *store.Store, id target.ID) contentlist.View {
	return func(f func(*contentlist.List) error) error {
		_, err := store.Read(s, func(tx *tables.Tx) (wire.Nothing, error) { return wire.Nothing{}, f(tx.Lists.Of(id)) })
		return err
	}
}

// Fetch returns as many of the named entries of a target as fit one reply.
func Fetch(s *store.Store, id target.ID, wanted []target.EntryID) (wire.Fetched, error) {
	return fetch(s, wanted, func(in target.ID) bool { return in == id })
}

// Items is Fetch for entries of any targets.
func Items(s *store.Store, wanted []target.EntryID) (wire.Fetched, error) {
	return fetch(s, wanted, func(target.ID) bool { return true })
}

func fetch(s *store.Store, wanted []target.EntryID, allowed func(target.ID) bool) (wire.Fetched, error) {
	return store.Read(s, func(tx *tables.Tx) (wire.Fetched, error) {
		var fetched wire.Fetched
		var budget wire.Budget
		for _, entryID := range wanted {
			item, ok := tx.Readable(entryID)
			// One that is damaged keeps no other back, but by itself must not seem to be gone.
			if !ok && len(wanted) == 1 && tables.Entries.Has(tx.Tx, entryID[:]) {
				return fetched, tables.Damage("entry %s or its message cannot be read", entryID)
			}
			if ok && allowed(item.Entry.Target) {
				if !budget.Take(item.Weight()) {
					break
				}
				fetched.Items = append(fetched.Items, item)
			}
			fetched.Covered++
		}
		return fetched, nil
	})
}

// Page is some of a target's items, in the order of their arrival here.
type Page struct {
	// Items fit one request. There are none after the last page.
	Items []target.Item
	// End is where the next page starts.
	End uint64
}

// After returns the page of a target that follows another's end, or zero.
func After(s *store.Store, id target.ID, end uint64) (Page, error) {
	return store.Read(s, func(tx *tables.Tx) (page Page, _ error) {
		var budget wire.Budget
		for key, event := range tables.Events.Scan(tx.Tx, kv.Range{Prefix: id[:], After: tables.Topic(id).Key(end)}) {
			e, ok := tables.Entries.Get(tx.Tx, event.Entry[:])
			if !ok {
				continue
			}
			item := tx.Item(e.Entry)
			if !budget.Take(item.Weight()) {
				break
			}
			page.Items, page.End = append(page.Items, item), tables.SeqOf(key)
		}
		return page, nil
	})
}
