package store

import (
	"example.org/ums/contentlist"
	"example.org/ums/keys"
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
	return read(s, func(tx *tx) (wire.Fetched, error) {
		var fetched wire.Fetched
		var budget wire.Budget
		for _, entryID := range wanted {
			if e, ok := entries.Get(tx.Tx, entryID[:]); ok && e.Entry.Target == id {
				item := tx.item(e.Entry)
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

// Verdict is what became of one delivered item.
type Verdict struct {
	// Refusal is nil if the item is in its list.
	Refusal error
	// Uncopied is the target's charter, if a large body stays with its poster.
	Uncopied *target.Charter
}

// Deliver offers items for first admission. Each is taken or not by itself.
type Deliver struct{ Items []target.Item }

func (c Deliver) apply(tx *tx) ([]Verdict, error) {
	verdicts := make([]Verdict, len(c.Items))
	for i, item := range c.Items {
		verdicts[i] = tx.deliver(item)
	}
	return verdicts, nil
}

func (tx *tx) deliver(item target.Item) Verdict {
	t, err := tx.admit(item)
	if err != nil || item.TISM == nil || !item.TISM.Large() {
		return Verdict{Refusal: err}
	}
	// The record decides, not the policy, which may have changed since a first
	// delivery whose receipt was lost.
	id := item.Entry.ID()
	if e, _ := entries.Get(tx.Tx, id[:]); e.Extent == withBody || e.Entry.Hollow() {
		return Verdict{}
	}
	return Verdict{Uncopied: &t.Charter}
}

// Merge adds what reconciliation found, removals before their victims. No rule
// of admission applies, and no quota short of its grace, since a replica has
// taken each item once already.
type Merge struct {
	// Account owns the targets. With none, they are cached copies.
	Account keys.Name
	Items   []target.Item
}

func (c Merge) apply(tx *tx) (wire.Cursor, error) {
	for _, item := range c.Items {
		t, err := tx.target(item.Entry.Target)
		if err != nil {
			return wire.Cursor{}, err
		}
		if t.Owner != c.Account {
			return wire.Cursor{}, wire.Denied.Errorf("this target belongs to another account")
		}
		a := tx.arrive(t, item)
		expired := t.Charter.Alive(tx.now) != nil || item.Entry.Time < t.Charter.Descriptor.Cut(tx.now)
		// Taking a hollow entry on trust would let a replica censor it for good.
		if a == nil || expired || item.Entry.Hollow() && !removed.Has(tx.Tx, removedKey(item.Entry.Target, a.id)) {
			continue
		}
		if t.AtHome() {
			// Nothing says now who brought it, and an import must not come back to
			// fill the share of strangers.
			a.payer = payer(t.Owner)
		}
		if err := tx.fits(a, urgency(t.AtHome()), yours); err != nil {
			return wire.Cursor{}, err
		}
		tx.insert(a)
	}
	return tx.head(), nil
}
