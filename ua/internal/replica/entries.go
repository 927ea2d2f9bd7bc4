package replica

import (
	"slices"

	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

const (
	entries  kv.Table[entry]       = "entries"  // target, entry
	listings kv.Table[keys.Domain] = "listings" // message, target, entry; the poster's agent

	// hidden has the entries of others' or shared targets that the user has deleted.
	hidden state.Table[target.ID] = "hidden" // entry
)

// entry is a verified entry of a target that this device reads.
type entry struct {
	Entry target.Entry `cbor:"1,keyasint"`
	// Message is what it is listed as, while it has its box.
	Message tism.ID `cbor:"2,keyasint,omitzero"`
	// Lent says that the box is with the agent, and likewise the TISM.
	Lent bool `cbor:"3,keyasint,omitempty"`
}

// Listing is one place where a message is posted.
type Listing struct {
	Target target.ID
	Entry  target.EntryID
	// Home is the poster's agent.
	Home keys.Domain
}

func entryKey(t target.ID, id target.EntryID) kv.Key { return kv.Join(t[:], id[:]) }

func listingKey(message tism.ID, t target.ID, id target.EntryID) kv.Key {
	return kv.Join(message[:], entryKey(t, id))
}

// Enter adds a verified item to its list. It reports whether that made a new
// listing of its TISM: not for a repeat, a removal or a removal's victim.
func (tx *Tx) Enter(item target.Item) bool {
	if item.TISM == nil {
		return tx.EnterAs(item, tism.ID{})
	}
	lent := tx.lendable(item.Entry.Header)
	listed := tx.enter(entry{Entry: item.Entry, Lent: lent}, item.Entry.Pointer.TISM)
	if listed && !lent {
		tx.keepTISM(item.Entry.Pointer.TISM, item.TISM)
	}
	return listed
}

// EnterAs is Enter for an item that is to be listed under another ID, and
// whose TISM is of no use.
func (tx *Tx) EnterAs(item target.Item, as tism.ID) bool {
	return tx.enter(entry{Entry: item.Entry}, as)
}

func (tx *Tx) enter(e entry, as tism.ID) bool {
	id := e.Entry.ID()
	t, key := e.Entry.Target, entryKey(e.Entry.Target, id)
	gone := tx.isRemoved(e.Entry.Header)
	// Taking a hollow entry on trust would let a server censor it for good.
	if entries.Has(tx.DB, key) || e.Entry.Hollow() && !gone {
		return false
	}
	if _, hid := hidden.Get(tx.State, state.Row(id[:])); hid || gone {
		e.Entry.Box, e.Lent = nil, false
	} else if e.Lent {
		e.Entry.Box = nil
	}
	if gone && e.Entry.Pointer != nil {
		tx.Index.Removed(t, e.Entry.Pointer.TISM)
	}
	if e.boxed() {
		e.Message = as
		listings.Put(tx.DB, listingKey(as, t, id), e.Entry.Pointer.Home)
	}
	entries.Put(tx.DB, key, e)
	tx.lists.Add(t, contentlist.ID(id))
	tx.stir(e.Entry.Header)
	tx.carryOut(e.Entry.Header)
	return e.boxed()
}

// hollow drops an entry's box, and its message if that is posted nowhere else.
func (tx *Tx) hollow(t target.ID, id target.EntryID) {
	e, _ := entries.Get(tx.DB, entryKey(t, id))
	if !e.boxed() {
		return
	}
	listings.Delete(tx.DB, listingKey(e.Message, t, id))
	tx.Index.Unlisted(e.Message, id, !listings.Any(tx.DB, e.Message[:]))
	tx.dropTISM(e.Message, false)
	tx.forgetRecord(id)
	e.Entry.Box, e.Lent, e.Message = nil, false, tism.ID{}
	entries.Put(tx.DB, entryKey(t, id), e)
}

// Orphans returns the messages that an owner's removal would leave with no post.
func (tx *Tx) Orphans(removal target.Entry) (orphans []tism.ID) {
	for _, victim := range removal.Removes {
		e, _ := entries.Get(tx.DB, entryKey(removal.Target, victim))
		spared := func(l Listing) bool { return l.Target != removal.Target || !slices.Contains(removal.Removes, l.Entry) }
		if e.boxed() && !slices.Contains(orphans, e.Message) && !slices.ContainsFunc(tx.Listings(e.Message), spared) {
			orphans = append(orphans, e.Message)
		}
	}
	return orphans
}

// Listings returns the places where a message is posted.
func (tx *Tx) Listings(message tism.ID) []Listing { return tx.listingsAt(message[:]) }

func (tx *Tx) listingsAt(prefix kv.Key) (found []Listing) {
	for key, home := range listings.Scan(tx.DB, kv.Range{Prefix: prefix}) {
		place := key[len(tism.ID{}):]
		found = append(found, Listing{target.ID(place), target.EntryID(place[len(target.ID{}):]), home})
	}
	return found
}

// Expiring reports whether a message is only in targets that will delete it.
func (tx *Tx) Expiring(message tism.ID) bool {
	return !slices.ContainsFunc(tx.Listings(message), func(l Listing) bool {
		t, _ := tx.Held(l.Target)
		return t.Access == nil || t.Descriptor.Retention == 0 && t.Descriptor.Expires == 0
	})
}

// Unlist takes messages out of the user's own targets, and hides them in those
// that are others' or that others read.
func (tx *Tx) Unlist(messages []tism.ID) {
	victims := map[target.ID][]target.EntryID{}
	for _, message := range messages {
		for _, l := range tx.Listings(message) {
			victims[l.Target] = append(victims[l.Target], l.Entry)
		}
	}
	for id, some := range victims {
		if t, ok := tx.Held(id); ok && t.Owns() && !t.Shared() {
			tx.Remove(t.Access, some)
			continue
		}
		for _, victim := range some {
			hidden.Set(tx.State, state.Row(victim[:]), id)
			tx.hollow(id, victim)
		}
	}
}

// Expire deletes what the owners of the user's targets have let expire.
func (tx *Tx) Expire() {
	for _, t := range tx.Links() {
		cut := t.Descriptor.Cut(tx.Now)
		if tx.Destroyed(t.ID) || t.Descriptor.Expires.Passed(tx.Now) {
			cut = tism.MaxTime
		}
		tx.dropBefore(t.ID, cut)
	}
	tx.forgetLeft()
}

func (tx *Tx) dropBefore(t target.ID, cut tism.Time) {
	for _, header := range tx.before(t, cut) {
		tx.forgetRemoval(header)
		tx.Withdraw(header)
	}
}

// HeaderOf returns that of a listing's entry.
func (tx *Tx) HeaderOf(l Listing) target.Header {
	e, _ := entries.Get(tx.DB, entryKey(l.Target, l.Entry))
	return e.Entry.Header
}

// Withdraw takes an entry out of this device's list alone, leaving no trace.
func (tx *Tx) Withdraw(header target.Header) {
	t, id := header.Target, header.ID()
	tx.hollow(t, id)
	entries.Delete(tx.DB, entryKey(t, id))
	tx.lists.Remove(t, contentlist.ID(id))
	tx.unwatch(header)
}

func (tx *Tx) before(t target.ID, cut tism.Time) (old []target.Header) {
	for _, e := range entries.Scan(tx.DB, kv.Range{Prefix: t[:]}) {
		if e.Entry.Time >= cut {
			break
		}
		old = append(old, e.Entry.Header)
	}
	return old
}

// Items returns those of a target's entries that this device has all of.
func (tx *Tx) Items(t target.ID, ids []target.EntryID) (items []target.Item) {
	for _, id := range ids {
		e, listed := entries.Get(tx.DB, entryKey(t, id))
		came, boxed := tx.whole(e)
		if item, whole := tx.Item(came); listed && boxed && whole {
			items = append(items, item)
		}
	}
	return items
}

// List returns this device's content list of a target.
func (tx *Tx) List(t target.ID) *contentlist.List { return tx.lists.Of(t) }
