package store

import (
	"slices"

	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// entry is an entry as a list here has it.
type entry struct {
	Entry target.Entry `cbor:"1,keyasint"`
	Seq   uint64       `cbor:"2,keyasint"`
	Payer payer        `cbor:"3,keyasint"`
	// Extent is how much it holds of its TISM, while it has its box.
	Extent extent `cbor:"4,keyasint,omitempty"`
	// Mark is the one that it was admitted with, likewise.
	Mark keys.Hash `cbor:"5,keyasint,omitzero"`
	// Arrived and Source are for [Store.Trace].
	Arrived tism.Time   `cbor:"10,keyasint,omitempty"`
	Source  wire.Source `cbor:"11,keyasint,omitzero"`
}

func removedKey(id target.ID, victim target.EntryID) kv.Key { return kv.Join(id[:], victim[:]) }

// arrival is an item that has been found fit for a list.
type arrival struct {
	target *Target
	id     target.EntryID
	item   target.Item
	extent extent
	payer  payer
	mark   keys.Hash
}

// arrive prepares an item for a list. It returns nil if the list has it.
func (tx *tx) arrive(t *Target, item target.Item) *arrival {
	id := item.Entry.ID()
	if entries.Has(tx.Tx, id[:]) {
		return nil
	}
	if tx.isRemoved(t, item.Entry.Header, id) {
		item.Entry.Box, item.TISM = nil, nil
	}
	return &arrival{target: t, id: id, item: item, extent: t.extent(item), payer: t.payer()}
}

func (a *arrival) urgency() urgency { return a.target.Role == stateRole || a.item.TISM == nil }

func (tx *tx) cost(a *arrival) int64 {
	cost := a.item.Entry.Weight()
	if a.item.TISM != nil {
		cost += tx.holdCost(a.item.Entry.Pointer.TISM, a.item.TISM, a.payer, a.extent)
	}
	return cost
}

// fits returns an error unless there is room for the arrival, and its body is
// here if it is to be held. Room comes first, so that no body is sent in vain.
func (tx *tx) fits(a *arrival, u urgency, whose string) error {
	if tx.freesRoom(a.item.Entry.Header) {
		return nil
	}
	if err := tx.afford(a.payer, tx.cost(a), u, whose); err != nil || a.extent != withBody {
		return err
	}
	return tx.needBody(a.item.Entry.Pointer.TISM, a.item.TISM)
}

// freesRoom reports whether an entry removes only posts that are here. That is
// never refused, or an account far over a lowered quota could not get under it.
func (tx *tx) freesRoom(h target.Header) bool {
	return h.Pointer == nil && !slices.ContainsFunc(h.Victims(), func(victim target.EntryID) bool {
		e, _ := entries.Get(tx.Tx, victim[:])
		return len(e.Entry.Box) == 0 || e.Entry.Target != h.Target
	})
}

// admissible applies the rules of first admission, and changes nothing. It
// returns neither arrival nor error for an item that was admitted before.
func (tx *tx) admissible(t *Target, item target.Item, whose string) (*arrival, error) {
	a := tx.arrive(t, item)
	if a == nil {
		return nil, nil
	}
	if err := target.Admit(&t.Charter, item, tx.now); err != nil {
		return nil, wire.Refusal(err)
	}
	if item.Entry.Hollow() {
		return nil, wire.Invalid.Errorf("a post without its box")
	}
	if err := tx.checkBar(item.Entry.Header); err != nil {
		return nil, err
	}
	// Otherwise anyone could fill a closed target by retracting what never was.
	if item.Entry.Retracts != nil && !entries.Has(tx.Tx, item.Entry.Victims()[0][:]) {
		return nil, wire.Unavailable.Errorf("the post to take back has not arrived")
	}
	return a, tx.fits(a, a.urgency(), whose)
}

// admit takes an item into a target whose home is here, or changes nothing.
func (tx *tx) admit(item target.Item) (*Target, error) {
	t, err := tx.home(item.Entry.Target)
	if err != nil {
		return t, err
	}
	if tx.barsRemoval(t, item.Entry.Header) {
		return t, wire.Denied.Errorf("only its owner's devices can remove posts from this closed target")
	}
	a, err := tx.admissible(t, item, recipients)
	if a != nil && err == nil {
		tx.insert(a)
	}
	return t, err
}

func (tx *tx) insert(a *arrival) {
	header, p := a.item.Entry.Header, a.payer
	seq := tx.tellFollowers(header.Target, event{Entry: a.id}, 0)
	entries.Put(tx.Tx, a.id[:], entry{Entry: a.item.Entry, Seq: seq, Payer: p, Extent: a.extent, Mark: a.mark, Arrived: tx.now, Source: tx.source})
	if a.mark != (keys.Hash{}) {
		marks.Put(tx.Tx, markKey(header.Target, a.mark), a.id)
	}
	tx.changes.Targets = append(tx.changes.Targets, header.Target)
	tx.changes.Entries = append(tx.changes.Entries, a.arrived())
	tx.lists.Add(header.Target, contentlist.ID(a.id))
	tx.charge(p, a.item.Entry.Weight())
	if a.item.TISM != nil {
		if a.target.Charter.Policy.MailingList.Address != "" {
			tx.listbook().Arriving(header)
		}
		tx.hold(header.Pointer.TISM, a.item.TISM, p, a.extent)
		spots.Put(tx.Tx, spotKey(header, a.id), kv.Mark{})
		tx.awaitAnnouncement(a)
	}
	tx.tally(header.Target, tx.cachedWeight(entry{Entry: a.item.Entry, Payer: p, Extent: a.extent}))
	// The upload is done with, also if the post was removed on its way.
	if a.extent == withBody || a.item.Entry.Hollow() && p != cachePayer {
		tx.endLease(header.Pointer.TISM, p)
	}
	if header.Pointer == nil {
		tx.remove(a)
	} else {
		tx.noteCorrespondent(a.target, header.Pointer.Home)
	}
	if expiry := a.target.expiry(a.id); expiry != 0 {
		tx.schedule(expiry, endEntry, a.id[:])
	}
}

// hollow drops an entry's box, and with it the entry's claim to its TISM
// and to its mark.
func (tx *tx) hollow(e *entry) {
	if len(e.Entry.Box) == 0 {
		return
	}
	before := tx.cachedWeight(*e)
	tx.erased = true
	tx.release(e.Entry.Pointer.TISM, e.Payer, e.Extent)
	tx.charge(e.Payer, -int64(len(e.Entry.Box)))
	marks.Delete(tx.Tx, markKey(e.Entry.Target, e.Mark))
	if e.Extent != withBody && e.Entry.Pointer.Size > tism.MaxSmall {
		if key := removedKey(e.Entry.Target, e.Entry.ID()); lacking.Has(tx.Tx, key) {
			lacking.Delete(tx.Tx, key)
			tx.endLease(e.Entry.Pointer.TISM, e.Payer)
		}
		// A cached body goes with the last entry that could lead a reader to it.
		if h, _ := holds.Get(tx.Tx, holdKey(e.Entry.Pointer.TISM, cachePayer)); h.Holders == 1 {
			tx.endLease(e.Entry.Pointer.TISM, cachePayer)
		}
	}
	spots.Delete(tx.Tx, spotKey(e.Entry.Header, e.Entry.ID()))
	tx.withdrawAnnouncement(e.Entry.Header)
	e.Entry.Box, e.Extent, e.Mark = nil, false, keys.Hash{}
	tx.tally(e.Entry.Target, tx.cachedWeight(*e)-before)
}

// dropEntry deletes an entry of a target before its time.
func (tx *tx) dropEntry(t *Target, id target.EntryID) {
	tx.unschedule(t.expiry(id), endEntry, id[:])
	tx.deleteEntry(id)
}

// deleteEntry forgets an entry altogether.
func (tx *tx) deleteEntry(id target.EntryID) {
	e, ok := entries.Get(tx.Tx, id[:])
	if !ok {
		return
	}
	if tx.hollow(&e); e.Payer != cachePayer {
		tx.endCustody(id)
	}
	tx.charge(e.Payer, -e.Entry.Weight())
	tx.tally(e.Entry.Target, -tx.cachedWeight(e))
	tx.forgetRemoval(e.Entry.Header)
	events.Delete(tx.Tx, topic(e.Entry.Target).key(e.Seq))
	tx.lists.Remove(e.Entry.Target, contentlist.ID(id))
	unvouched.Delete(tx.Tx, removedKey(e.Entry.Target, id))
	entries.Delete(tx.Tx, id[:])
}

// item returns an entry with its TISM.
func (tx *tx) item(e target.Entry) target.Item {
	item := target.Item{Entry: e}
	if len(e.Box) > 0 {
		item.TISM = tx.tism(e.Pointer.TISM)
	}
	return item
}

// tism returns a TISM that something holds.
func (tx *tx) tism(id tism.ID) *tism.TISM {
	t, ok := tisms.Get(tx.Tx, id[:])
	if !ok {
		tx.Fail(damage("message %s is missing", id))
	}
	return &t
}
