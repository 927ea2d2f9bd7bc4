package ua

import (
	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// entry is a verified entry of a target that this device reads.
type entry struct {
	Entry target.Entry `cbor:"1,keyasint"`
	// Message is what it is listed as, while it has its box: its TISM, or its
	// own ID if that could not be opened.
	Message tism.ID `cbor:"2,keyasint,omitzero"`
}

// listing is one place where a message is posted.
type listing struct {
	Target target.ID      `cbor:"1,keyasint"`
	Entry  target.EntryID `cbor:"2,keyasint"`
	// Home is the poster's agent.
	Home keys.Domain `cbor:"3,keyasint"`
}

func entryKey(t target.ID, id target.EntryID) kv.Key { return kv.Join(t[:], id[:]) }

func listingKey(message tism.ID, t target.ID, id target.EntryID) kv.Key {
	return kv.Join(message[:], entryKey(t, id))
}

// enter adds a verified item to its list, as the given message. It reports
// whether that made a new listing: not for a repeat, a removal or their victim.
func (s *session) enter(item target.Item, as tism.ID) bool {
	e, id := entry{Entry: item.Entry}, item.Entry.ID()
	t, key := e.Entry.Target, entryKey(e.Entry.Target, id)
	// Taking a hollow entry on trust would let a server censor it for good.
	if entries.Has(s.Tx, key) || e.Entry.Hollow() && !removed.Has(s.Tx, key) {
		return false
	}
	if _, hid := hidden.Get(s.state, state.Row(id[:])); hid || removed.Has(s.Tx, key) {
		e.Entry.Box = nil
	}
	if len(e.Entry.Box) > 0 {
		e.Message = as
		listings.Put(s.Tx, listingKey(as, t, id), listing{t, id, e.Entry.Pointer.Home})
		if as == e.Entry.Pointer.TISM {
			s.keepTISM(as, item.TISM)
		}
	}
	entries.Put(s.Tx, key, e)
	s.lists.Add(t, contentlist.ID(id))
	for _, victim := range e.Entry.Victims() {
		removed.Put(s.Tx, entryKey(t, victim), kv.Mark{})
		s.hollow(t, victim)
	}
	return len(e.Entry.Box) > 0
}

// hollow drops an entry's box, and its message if it is posted nowhere else.
func (s *session) hollow(t target.ID, id target.EntryID) {
	e, _ := entries.Get(s.Tx, entryKey(t, id))
	if len(e.Entry.Box) == 0 {
		return
	}
	listings.Delete(s.Tx, listingKey(e.Message, t, id))
	if !listings.Any(s.Tx, e.Message[:]) {
		s.forgetMessage(e.Message)
		s.dropTISM(e.Message)
	}
	s.forgetRecord(id)
	e.Entry.Box, e.Message = nil, tism.ID{}
	entries.Put(s.Tx, entryKey(t, id), e)
}

// expire deletes a target's entries from before a time.
func (s *session) expire(t target.ID, cut tism.Time) {
	var old []entry
	for _, e := range entries.Scan(s.Tx, kv.Range{Prefix: t[:]}) {
		if e.Entry.Time >= cut {
			break
		}
		old = append(old, entry{Entry: target.Entry{Header: e.Entry.Header}})
	}
	for _, e := range old {
		id := e.Entry.ID()
		s.hollow(t, id)
		for _, victim := range e.Entry.Victims() {
			removed.Delete(s.Tx, entryKey(t, victim))
		}
		entries.Delete(s.Tx, entryKey(t, id))
		s.lists.Remove(t, contentlist.ID(id))
	}
}

func (s *session) keepTISM(id tism.ID, t *tism.TISM) {
	if !tisms.Has(s.Tx, id[:]) {
		tisms.Put(s.Tx, id[:], *t)
	}
}

// dropTISM deletes a TISM and its body, unless a listing or a delivery needs it.
func (s *session) dropTISM(id tism.ID) {
	if !listings.Any(s.Tx, id[:]) && !unsettled.Any(s.Tx, id[:]) {
		tisms.Delete(s.Tx, id[:])
		s.dropped = append(s.dropped, id)
	}
}

// item returns an entry with its TISM, if this device has all of it.
func (s *session) item(e target.Entry) (target.Item, bool) {
	if len(e.Box) == 0 {
		return target.Item{Entry: e}, true
	}
	t, ok := tisms.Get(s.Tx, e.Pointer.TISM[:])
	return target.Item{Entry: e, TISM: &t}, ok
}

// list gives read access to this device's content list of a target.
func (a *Agent) list(id target.ID) contentlist.View {
	return func(read func(*contentlist.List) error) error {
		return a.cache.View(func(tx *kv.Tx) error { return read(kv.NewLists(tx).Of(id)) })
	}
}
