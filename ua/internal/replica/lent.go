package replica

import (
	"example.org/ums/target"
	"example.org/ums/tism"
)

// A hosted account shares its disk with the agent. What lasts there until the user deletes it
// is lent: the cache has the entry's header, and neither its box nor its TISM.

// lendable reports whether the cache can do without a post.
func (tx *Tx) lendable(post target.Header) bool {
	if tx.Self.Lender == nil {
		return false
	}
	// A target with a name can expire, move, or go to an heir.
	t, held := tx.Held(post.Target)
	return held && t.Owns() && t.Title.Name == "" && t.Access != tx.Self.StateLog && tx.Self.Lender.Keeps(post)
}

// boxed reports whether the entry is a post that has not been removed or hidden.
func (e entry) boxed() bool { return e.Lent || len(e.Entry.Box) > 0 }

// whole returns an entry as it came, if that can be had.
func (tx *Tx) whole(e entry) (target.Entry, bool) {
	if !e.Lent {
		return e.Entry, true
	}
	if tx.Self.Lender == nil {
		return target.Entry{}, false
	}
	lent, err := tx.Self.Lender.Entry(e.Entry.ID())
	return lent, err == nil && !lent.Hollow()
}

// Lent returns the messages of those among some entries whose only copy was the agent's.
func (tx *Tx) Lent(t target.ID, ids []target.EntryID) (messages []tism.ID) {
	for _, id := range ids {
		if e, _ := entries.Get(tx.DB, entryKey(t, id)); e.Lent {
			messages = append(messages, e.Message)
		}
	}
	return messages
}
