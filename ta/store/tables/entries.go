package tables

import (
	"slices"

	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Entry is an entry as a list here has it.
type Entry struct {
	Entry target.Entry `cbor:"1,keyasint"`
	Seq   uint64       `cbor:"2,keyasint"`
	Payer Payer        `cbor:"3,keyasint"`
	// Extent is how much it holds of its TISM, while it has its box.
	Extent Extent `cbor:"4,keyasint,omitempty"`
	// Mark is the one that it was admitted with, likewise.
	Mark keys.Hash `cbor:"5,keyasint,omitzero"`
	// Arrived and Source are for [reports.Trace].
	Arrived tism.Time   `cbor:"10,keyasint,omitempty"`
	Source  wire.Source `cbor:"11,keyasint,omitzero"`
}

// EntryKey is a key in the tables that go by target and entry.
func EntryKey(id target.ID, victim target.EntryID) kv.Key { return kv.Join(id[:], victim[:]) }

// Arrival is an item that has been found fit for a list.
type Arrival struct {
	target *Target
	ID     target.EntryID
	Item   target.Item
	Extent Extent
	Payer  Payer
	Mark   keys.Hash
}

// Arrive prepares an item for a list. It returns nil if the list has it.
func (tx *Tx) Arrive(t *Target, item target.Item) *Arrival {
	id := item.Entry.ID()
	if Entries.Has(tx.Tx, id[:]) {
		return nil
	}
	if tx.IsRemoved(t, item.Entry.Header, id) {
		item.Entry.Box, item.TISM = nil, nil
	}
	return &Arrival{target: t, ID: id, Item: item, Extent: t.Extent(item), Payer: t.Payer()}
}

// Urgency is [Essential] for a removal, and in a state log.
func (a *Arrival) Urgency() Urgency { return a.target.Role == StateRole || a.Item.TISM == nil }

// Cost returns what an arrival would add to its payer's usage.
func (tx *Tx) Cost(a *Arrival) int64 {
	cost := a.Item.Entry.Weight()
	if a.Item.TISM != nil {
		cost += tx.HoldCost(a.Item.Entry.Pointer.TISM, a.Item.TISM, a.Payer, a.Extent)
	}
	return cost
}

// Fits returns an error unless there is room for the arrival, and its body is
// here if it is to be held. Room comes first, so that no body is sent in vain.
func (tx *Tx) Fits(a *Arrival, u Urgency, whose string) error {
	if tx.FreesRoom(a.Item.Entry.Header) {
		return nil
	}
	if err := tx.Afford(a.Payer, tx.Cost(a), u, whose); err != nil || a.Extent != WithBody {
		return err
	}
	return tx.NeedBody(a.Item.Entry.Pointer.TISM, a.Item.TISM)
}

// FreesRoom reports whether an entry removes only posts that are here. That is
// never refused, or an account far over a lowered quota could not get under it.
func (tx *Tx) FreesRoom(h target.Header) bool {
	return h.Pointer == nil && !slices.ContainsFunc(h.Victims(), func(victim target.EntryID) bool {
		e, _ := Entries.Get(tx.Tx, victim[:])
		return len(e.Entry.Box) == 0 || e.Entry.Target != h.Target
	})
}

// Insert puts an arrival in its list, with all that follows from that.
func (tx *Tx) Insert(a *Arrival) {
	header, p := a.Item.Entry.Header, a.Payer
	seq := tx.tellFollowers(header.Target, Event{Entry: a.ID}, 0)
	Entries.Put(tx.Tx, a.ID[:], Entry{Entry: a.Item.Entry, Seq: seq, Payer: p, Extent: a.Extent, Mark: a.Mark, Arrived: tx.Now, Source: tx.source})
	if a.Mark != (keys.Hash{}) {
		Marks.Put(tx.Tx, MarkKey(header.Target, a.Mark), a.ID)
	}
	tx.Changes.Targets = append(tx.Changes.Targets, header.Target)
	tx.Changes.Entries = append(tx.Changes.Entries, a.arrived())
	tx.Lists.Add(header.Target, contentlist.ID(a.ID))
	tx.Charge(p, a.Item.Entry.Weight())
	if a.Item.TISM != nil {
		if a.target.Charter.Policy.MailingList.Address != "" {
			tx.ListBook().Arriving(header)
		}
		tx.Hold(header.Pointer.TISM, a.Item.TISM, p, a.Extent)
		Spots.Put(tx.Tx, SpotKey(header, a.ID), kv.Mark{})
		tx.awaitAnnouncement(a)
	}
	tx.Tally(header.Target, tx.CachedWeight(Entry{Entry: a.Item.Entry, Payer: p, Extent: a.Extent}))
	// The upload is done with, also if the post was removed on its way.
	if a.Extent == WithBody || a.Item.Entry.Hollow() && p != CachePayer {
		tx.EndLease(header.Pointer.TISM, p)
	}
	if header.Pointer == nil {
		tx.remove(a)
	} else {
		tx.NoteCorrespondent(a.target, header.Pointer.Home)
	}
	if expiry := a.target.expiry(a.ID); expiry != 0 {
		tx.Schedule(expiry, endEntry, a.ID[:])
	}
}

// hollow drops an entry's box, and with it the entry's claim to its TISM
// and to its mark.
func (tx *Tx) hollow(e *Entry) {
	if len(e.Entry.Box) == 0 {
		return
	}
	before := tx.CachedWeight(*e)
	tx.Erased = true
	tx.Release(e.Entry.Pointer.TISM, e.Payer, e.Extent)
	tx.Charge(e.Payer, -int64(len(e.Entry.Box)))
	Marks.Delete(tx.Tx, MarkKey(e.Entry.Target, e.Mark))
	if e.Extent != WithBody && e.Entry.Pointer.Size > tism.MaxSmall {
		if key := EntryKey(e.Entry.Target, e.Entry.ID()); Lacking.Has(tx.Tx, key) {
			Lacking.Delete(tx.Tx, key)
			tx.EndLease(e.Entry.Pointer.TISM, e.Payer)
		}
		// A cached body goes with the last entry that could lead a reader to it.
		if h, _ := Holds.Get(tx.Tx, HoldKey(e.Entry.Pointer.TISM, CachePayer)); h.Holders == 1 {
			tx.EndLease(e.Entry.Pointer.TISM, CachePayer)
		}
	}
	Spots.Delete(tx.Tx, SpotKey(e.Entry.Header, e.Entry.ID()))
	tx.withdrawAnnouncement(e.Entry.Header)
	e.Entry.Box, e.Extent, e.Mark = nil, false, keys.Hash{}
	tx.Tally(e.Entry.Target, tx.CachedWeight(*e)-before)
}

// DropEntry deletes an entry of a target before its time.
func (tx *Tx) DropEntry(t *Target, id target.EntryID) {
	tx.Unschedule(t.expiry(id), endEntry, id[:])
	tx.deleteEntry(id)
}

// deleteEntry forgets an entry altogether.
func (tx *Tx) deleteEntry(id target.EntryID) {
	e, ok := Entries.Get(tx.Tx, id[:])
	if !ok {
		return
	}
	if tx.hollow(&e); e.Payer != CachePayer {
		tx.endCustody(id)
	}
	tx.Charge(e.Payer, -e.Entry.Weight())
	tx.Tally(e.Entry.Target, -tx.CachedWeight(e))
	tx.forgetRemoval(e.Entry.Header)
	Events.Delete(tx.Tx, Topic(e.Entry.Target).Key(e.Seq))
	tx.Lists.Remove(e.Entry.Target, contentlist.ID(id))
	Unvouched.Delete(tx.Tx, EntryKey(e.Entry.Target, id))
	Entries.Delete(tx.Tx, id[:])
}

// Item returns an entry with its TISM.
func (tx *Tx) Item(e target.Entry) target.Item {
	item := target.Item{Entry: e}
	if len(e.Box) > 0 {
		item.TISM = tx.TISM(e.Pointer.TISM)
	}
	return item
}

// TISM returns a TISM that something holds.
func (tx *Tx) TISM(id tism.ID) *tism.TISM {
	t, ok := TISMs.Get(tx.Tx, id[:])
	if !ok {
		tx.Fail(Damage("message %s is missing", id))
	}
	return &t
}
