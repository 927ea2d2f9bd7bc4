package replica

import (
	"bytes"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// A watcher, such as a digest, keeps up with some lists at a cost that follows their
// changes. These tables are derived from the lists, and are this device's alone.
const (
	watchers kv.Table[kv.Mark] = "watchers" // target, watcher
	watched  kv.Table[kv.Mark] = "watched"  // watcher, TISM, target, entry
	stirred  kv.Table[kv.Mark] = "stirred"  // watcher, TISM
)

// Fate is what has become of one post in a list. One that neither Stands nor is
// Removed did not open.
type Fate struct {
	Listing
	// Stands says that it brings its message to readers, even if the user has hidden
	// it; Removed, that its poster or the target's owner has taken it out.
	Stands, Removed bool
}

// Watch replaces the lists that a watcher watches. It reads them in full, and
// counts all of their messages as stirred.
func (tx *Tx) Watch(watcher target.ID, lists []target.ID) {
	for _, key := range watchers.Keys(tx.DB, kv.Range{}) {
		if bytes.HasSuffix(key, watcher[:]) {
			watchers.Delete(tx.DB, key)
		}
	}
	for _, table := range []kv.Table[kv.Mark]{watched, stirred} {
		for _, key := range table.Keys(tx.DB, kv.Range{Prefix: watcher[:]}) {
			table.Delete(tx.DB, key)
		}
	}
	var posts []kv.Key
	for _, t := range lists {
		watchers.Put(tx.DB, kv.Join(t[:], watcher[:]), kv.Mark{})
		for key, e := range entries.Scan(tx.DB, kv.Range{Prefix: t[:]}) {
			if p := e.Entry.Pointer; p != nil {
				posts = append(posts, kv.Join(watcher[:], p.TISM[:], key))
			}
		}
	}
	// bbolt takes many keys in one transaction quickly only if they are in order.
	slices.SortFunc(posts, slices.Compare)
	for _, key := range posts {
		watched.Put(tx.DB, key, kv.Mark{})
		stirred.Put(tx.DB, key[:len(watcher)+len(tism.ID{})], kv.Mark{})
	}
}

// Stirred returns the messages that have been posted or removed in a watcher's lists
// since they were last given to [Tx.Calm].
func (tx *Tx) Stirred(watcher target.ID) (messages []tism.ID) {
	for key := range stirred.ScanKeys(tx.DB, kv.Range{Prefix: watcher[:]}) {
		messages = append(messages, tism.ID(key[len(watcher):]))
	}
	return messages
}

// Calm records that a watcher has no more to do about a message.
func (tx *Tx) Calm(watcher target.ID, message tism.ID) {
	stirred.Delete(tx.DB, kv.Join(watcher[:], message[:]))
}

// Fates returns a message's posts in each of a watcher's lists, oldest first.
func (tx *Tx) Fates(watcher target.ID, message tism.ID) map[target.ID][]Fate {
	all, prefix := map[target.ID][]Fate{}, kv.Join(watcher[:], message[:])
	for key := range watched.ScanKeys(tx.DB, kv.Range{Prefix: prefix}) {
		key = key[len(prefix):]
		e, ok := entries.Get(tx.DB, key)
		if !ok {
			continue
		}
		t, hollow := e.Entry.Target, e.Entry.Pointer != nil && !e.boxed()
		gone := hollow && tx.isRemoved(e.Entry.Header)
		l := Listing{t, target.EntryID(key[len(t):]), e.Entry.Pointer.Home}
		all[t] = append(all[t], Fate{l, !gone && (hollow || e.Message == message), gone})
	}
	return all
}

// watchersOf returns the start of a message's keys for each of a list's watchers.
func (tx *Tx) watchersOf(t target.ID, message tism.ID) (prefixes []kv.Key) {
	for key := range watchers.ScanKeys(tx.DB, kv.Range{Prefix: t[:]}) {
		prefixes = append(prefixes, kv.Join(key[len(t):], message[:]))
	}
	return prefixes
}

// stir tells a list's watchers of an entry that is new in it.
func (tx *Tx) stir(h target.Header) {
	if !watchers.Any(tx.DB, h.Target[:]) {
		return
	}
	pointers := []*target.Pointer{h.Pointer}
	if h.Retracts != nil {
		pointers = append(pointers, &h.Retracts.Pointer)
	}
	if h.Bars != (tism.ID{}) {
		pointers = append(pointers, &target.Pointer{TISM: h.Bars})
	}
	for _, victim := range h.Removes {
		pointers = append(pointers, tx.HeaderOf(Listing{Target: h.Target, Entry: victim}).Pointer)
	}
	for _, p := range pointers {
		if p == nil {
			continue
		}
		for _, prefix := range tx.watchersOf(h.Target, p.TISM) {
			if stirred.Put(tx.DB, prefix, kv.Mark{}); p == h.Pointer {
				watched.Put(tx.DB, kv.Join(prefix, entryKey(h.Target, h.ID())), kv.Mark{})
			}
		}
	}
}

// unwatch follows an entry's leaving its list.
func (tx *Tx) unwatch(h target.Header) {
	if h.Pointer == nil {
		return
	}
	for _, prefix := range tx.watchersOf(h.Target, h.Pointer.TISM) {
		watched.Delete(tx.DB, kv.Join(prefix, entryKey(h.Target, h.ID())))
	}
}

// PassOn makes the entry by which the user adds a message to a target at a given
// time. Each of their devices makes the very same one.
func (s *Self) PassOn(to *target.Access, message Sealed, at tism.Time) (target.Item, error) {
	box := target.Box{Key: message.Key, Poster: &s.Certificate}
	return to.Append(target.Posting{TISM: message.TISM, Box: box, Home: s.Domain(), Time: at, Repeatable: true}, s.Speaker)
}
