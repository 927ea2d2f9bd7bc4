package store

import (
	"example.org/ums/contentlist"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// List gives read access to a target's content list.
func (s *Store) List(id target.ID) contentlist.View {
	return func(f func(*contentlist.List) error) error {
		_, err := read(s, func(tx *tx) (wire.Nothing, error) { return wire.Nothing{}, f(tx.lists.Of(id)) })
		return err
	}
}

// Fetch returns as many of the named entries of a target as fit one reply.
func (s *Store) Fetch(id target.ID, wanted []target.EntryID) (wire.Fetched, error) {
	return s.fetch(wanted, func(in target.ID) bool { return in == id })
}

// Items is Fetch for entries of any targets.
func (s *Store) Items(wanted []target.EntryID) (wire.Fetched, error) {
	return s.fetch(wanted, func(target.ID) bool { return true })
}

func (s *Store) fetch(wanted []target.EntryID, allowed func(target.ID) bool) (wire.Fetched, error) {
	return read(s, func(tx *tx) (wire.Fetched, error) {
		var fetched wire.Fetched
		var budget wire.Budget
		for _, entryID := range wanted {
			item, ok := tx.readable(entryID)
			// One that is damaged keeps no other back, but by itself must not seem to be gone.
			if !ok && len(wanted) == 1 && entries.Has(tx.Tx, entryID[:]) {
				return fetched, damage("entry %s or its message cannot be read", entryID)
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
func (s *Store) After(id target.ID, end uint64) (Page, error) {
	return read(s, func(tx *tx) (page Page, _ error) {
		var budget wire.Budget
		for key, event := range events.Scan(tx.Tx, kv.Range{Prefix: id[:], After: topic(id).key(end)}) {
			e, ok := entries.Get(tx.Tx, event.Entry[:])
			if !ok {
				continue
			}
			item := tx.item(e.Entry)
			if !budget.Take(item.Weight()) {
				break
			}
			page.Items, page.End = append(page.Items, item), seqOf(key)
		}
		return page, nil
	})
}

// Verdict is what became of one delivered item.
type Verdict struct {
	// Refusal is nil if the item is in its list.
	Refusal error
	// Uncopied is the target's charter, if a large body stays with its poster.
	Uncopied *target.Charter
	// Latest is the target's charter, if other agents are or have been its homes.
	Latest *target.Charter
}

// Deliver offers items for first admission. Each is taken or not by itself.
type Deliver struct {
	Items []target.Item
	// Peer has brought them. With none, they come from the queue here.
	Peer keys.Domain
}

func (c Deliver) apply(tx *tx) ([]Verdict, error) {
	from := wire.Source{Way: wire.FromDevice}
	if c.Peer != "" {
		from = wire.Source{Way: wire.FromPeer, Peer: c.Peer}
	}
	defer tx.bring(from)()
	verdicts := make([]Verdict, len(c.Items))
	for i, item := range c.Items {
		verdicts[i] = tx.deliver(item)
	}
	return verdicts, nil
}

func (tx *tx) deliver(item target.Item) Verdict {
	t, err := tx.admit(item)
	verdict := Verdict{Refusal: err}
	if err == nil && item.TISM != nil && item.TISM.Large() {
		verdict = tx.judgeBody(t, item)
	}
	if t != nil && t.Shared {
		verdict.Latest = &t.Charter
	}
	return verdict
}

// judgeBody says whether the large body of a listed item is here, is still needed
// before a receipt, or stays with its poster.
func (tx *tx) judgeBody(t *Target, item target.Item) Verdict {
	// The record decides, not the policy, which may have changed since a first
	// delivery whose receipt was lost.
	id := item.Entry.ID()
	switch e, lacks := tx.lacks(id); {
	case e.Extent == withBody || e.Entry.Hollow():
		return Verdict{}
	case lacks || item.Entry.Time <= t.Lineage.Copied:
		return Verdict{Refusal: tx.attach(id, e)}
	}
	return Verdict{Uncopied: &t.Charter}
}

// Merge adds what reconciliation found, removals before their victims. No rule
// of admission applies, and no quota short of its grace, since a replica has
// taken each item once already. It passes over what has expired, and posts outside
// a final list; while the target is [Target.Unsealed], new posts are an error.
type Merge struct {
	// Account owns the targets, and has uploaded the large bodies. With none, the
	// items are from another agent, for any target here; a kept one then notes the
	// bodies that it is [Store.Lacking].
	Account keys.Name
	Items   []target.Item
}

func (c Merge) apply(tx *tx) (wire.Cursor, error) {
	if err := tx.resident(c.Account); err != nil {
		return wire.Cursor{}, err
	}
	from := fromReplica
	if c.Account != "" {
		from = fromOwner
	}
	var t *Target
	for _, item := range c.Items {
		if t == nil || t.Charter.ID() != item.Entry.Target {
			var err error
			if t, err = tx.target(item.Entry.Target); err != nil {
				return wire.Cursor{}, err
			}
		}
		if c.Account != "" && t.Owner != c.Account {
			return wire.Cursor{}, wire.Denied.Errorf("this target belongs to another account")
		}
		if err := tx.merge(t, item, from); err != nil {
			return wire.Cursor{}, err
		}
	}
	if t != nil && c.Account != "" {
		tx.trySeal(t)
	}
	return tx.head(), nil
}

// provenance says whose list a merged item is from.
type provenance uint8

// The lists that are merged.
const (
	fromReplica provenance = iota
	// fromOwner items come from the owner's device, which has uploaded their large bodies.
	fromOwner
	// fromLastAgent items are from the agent that the owner has left, whose list needs no final one.
	fromLastAgent
)

// merge adds an item that a replica has taken once already, or changes nothing.
func (tx *tx) merge(t *Target, item target.Item, from provenance) error {
	a := tx.arrive(t, item)
	expired := t.Charter.Alive(tx.now) != nil || item.Entry.Time < t.Charter.Descriptor.Cut(tx.now)
	// Taking a hollow entry on trust would let a replica censor it for good.
	if a == nil || expired || item.Entry.Hollow() && !tx.isRemoved(t, item.Entry.Header, a.id) || tx.outsideFinal(a) {
		return nil
	}
	if t.Charter.Descriptor.Unstored || t.Left && !tx.keepsList(t, replication.Received) {
		return nil
	}
	if from == fromReplica && item.Entry.Pointer != nil && t.Unsealed() {
		return wire.Unavailable.Errorf("the target is closed, and %s is waiting for its final list", tx.domain)
	}
	if t.Owner != "" {
		// Nothing says now who brought it, and an import must not come back to
		// fill the share of strangers.
		a.payer = payer(t.Owner)
	}
	lacks := from != fromOwner && a.extent == withBody && tx.needBody(item.Entry.Pointer.TISM, item.TISM) != nil
	if lacks {
		a.extent = false
	}
	if err := tx.roomFor(a); err != nil {
		return err
	}
	tx.insert(a)
	if lacks && t.Kept() {
		lacking.Put(tx.Tx, removedKey(item.Entry.Target, a.id), kv.Mark{})
	}
	return nil
}
