package replica

import (
	"example.org/ums/internal/kv"
	"example.org/ums/target"
)

// hiding has the entries that another device has hidden, and this one still lists.
// They wait for the rest of the state log, which says what that device knew.
const hiding kv.Table[kv.Mark] = "hiding" // target, entry

func (tx *Tx) hideLater(t target.ID, id target.EntryID) {
	if key := entryKey(t, id); entries.Has(tx.DB, key) {
		hiding.Put(tx.DB, key, kv.Mark{})
	}
}

// Hide follows the user's other devices in deleting posts of shared targets. It
// first shows each deletion to before, as if it were a removal.
func (tx *Tx) Hide(before func(removal target.Entry)) {
	for _, key := range hiding.Keys(tx.DB, kv.Range{}) {
		t := target.ID(key)
		id := target.EntryID(key[len(t):])
		before(target.Entry{Header: target.Header{Target: t, Removes: []target.EntryID{id}}})
		tx.hollow(t, id)
		hiding.Delete(tx.DB, key)
	}
}
