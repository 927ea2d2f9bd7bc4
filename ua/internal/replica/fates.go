package replica

import (
	"iter"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Fate is what has become of one post in a list. One that neither Stands nor is
// Removed did not open.
type Fate struct {
	target.Header
	// Stands says that it brings its message to readers, even if the user has hidden
	// it; Removed, that its poster or the target's owner has taken it out.
	Stands, Removed bool
}

// Fates visits a target's posts, oldest first. The list must not change meanwhile.
func (tx *Tx) Fates(t target.ID) iter.Seq2[target.EntryID, Fate] {
	return func(yield func(target.EntryID, Fate) bool) {
		for key, e := range entries.Scan(tx.DB, kv.Range{Prefix: t[:]}) {
			p, hollow := e.Entry.Pointer, e.Entry.Hollow()
			gone := hollow && removed.Has(tx.DB, key)
			if p != nil && !yield(target.EntryID(key[len(t):]), Fate{e.Entry.Header, !gone && (hollow || e.Message == p.TISM), gone}) {
				return
			}
		}
	}
}

// PassOn makes the entry by which the user adds a message to a target at a given
// time. Each of their devices makes the very same one.
func (s *Self) PassOn(to *target.Access, message Sealed, at tism.Time) (target.Item, error) {
	box := target.Box{Key: message.Key, Poster: &s.Certificate}
	return to.Append(target.Posting{TISM: message.TISM, Box: box, Home: s.Domain(), Time: at, Repeatable: true}, s.Speaker)
}
