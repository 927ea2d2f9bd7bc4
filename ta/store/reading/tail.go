package reading

import (
	"bytes"

	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Tail is [wire.Hatch.Tail].
func Tail(s *store.Store, id target.ID, after uint64, limit int) (wire.Tail, error) {
	synced := s.Synced.Load()
	return store.Read(s, func(tx *tables.Tx) (wire.Tail, error) {
		var tail wire.Tail
		var budget wire.Budget
		end := max(synced, after)
		for key, event := range tables.Events.Scan(tx.Tx, kv.Range{Prefix: id[:], After: tables.Topic(id).Key(after)}) {
			seq := tables.SeqOf(key)
			if seq > synced {
				break
			}
			e, ok := tables.Entries.Get(tx.Tx, event.Entry[:])
			if !ok {
				tail.Amended = true
				continue
			}
			item := tx.Item(e.Entry)
			if len(tail.Entries) == limit || !budget.Take(item.Weight()) {
				end, tail.More = seq-1, true
				break
			}
			tail.Entries = append(tail.Entries, wire.Arrival{Item: item, At: tx.CursorAt(seq), Repeat: isRepeat(tx, e, event.Entry)})
		}
		tail.End = tx.CursorAt(end)
		return tail, nil
	})
}

// isRepeat reports whether a post's target had its TISM already.
func isRepeat(tx *tables.Tx, e tables.Entry, id target.EntryID) bool {
	if len(e.Entry.Box) == 0 {
		return false
	}
	prefix := tables.MessageKey(e.Entry.Target, e.Entry.Pointer.TISM)
	for key := range tables.Spots.ScanKeys(tx.Tx, kv.Range{Prefix: prefix}) {
		if other := key[len(prefix):]; !bytes.Equal(other, id[:]) {
			if earlier, _ := tables.Entries.Get(tx.Tx, other); earlier.Seq < e.Seq {
				return true
			}
		}
	}
	return false
}

// Resume is [wire.Hatch.Resume].
func Resume(s *store.Store, id target.ID, at wire.Cursor, since tism.Time) (wire.Cursor, error) {
	end := s.Synced.Load()
	return store.Read(s, func(tx *tables.Tx) (wire.Cursor, error) {
		if at != (wire.Cursor{}) && tx.Knows(at) {
			return at, nil
		}
		for key := range tables.Spots.ScanKeys(tx.Tx, kv.Range{Prefix: id[:], After: kv.Join(id[:], (since + 1).Bytes())}) {
			e, _ := tables.Entries.Get(tx.Tx, key[len(id)+len(tism.ID{}):])
			end = min(end, e.Seq-1)
		}
		return tx.CursorAt(end), nil
	})
}

// Posts is [wire.Hatch.Posts].
func Posts(s *store.Store, id target.ID, among wire.PostRange) ([]target.Item, error) {
	synced := s.Synced.Load()
	return store.Read(s, func(tx *tables.Tx) (items []target.Item, _ error) {
		var budget wire.Budget
		for listed, err := range tx.Lists.Of(id).From(contentlist.ID(among.From), among.Backward) {
			if err != nil || len(items) == among.Limit {
				return items, err
			}
			if item, ok := firstPost(tx, target.EntryID(listed), synced); ok && budget.Take(item.Weight()) {
				items = append(items, item)
			} else if ok {
				break
			}
		}
		return items, nil
	})
}

// Post is [wire.Hatch.Post].
func Post(s *store.Store, id target.ID, message tism.ID) (target.Item, error) {
	synced, prefix := s.Synced.Load(), tables.MessageKey(id, message)
	return store.Read(s, func(tx *tables.Tx) (target.Item, error) {
		for key := range tables.Spots.ScanKeys(tx.Tx, kv.Range{Prefix: prefix}) {
			if item, ok := firstPost(tx, target.EntryID(key[len(prefix):]), synced); ok {
				return item, nil
			}
		}
		return target.Item{}, wire.NotFound.Errorf("the target has no such post")
	})
}

// firstPost returns an entry that is on disk, if it is the first to have brought its TISM.
func firstPost(tx *tables.Tx, id target.EntryID, synced uint64) (target.Item, bool) {
	e, _ := tables.Entries.Get(tx.Tx, id[:])
	if len(e.Entry.Box) == 0 || e.Seq > synced || isRepeat(tx, e, id) {
		return target.Item{}, false
	}
	return tx.Item(e.Entry), true
}
