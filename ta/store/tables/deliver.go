package tables

import (
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Admissible applies the rules of first admission, and changes nothing. It
// returns neither arrival nor error for an item that was admitted before.
func (tx *Tx) Admissible(t *Target, item target.Item, whose string) (*Arrival, error) {
	a := tx.Arrive(t, item)
	if a == nil {
		return nil, nil
	}
	if err := target.Admit(&t.Charter, item, tx.Now); err != nil {
		return nil, wire.Refusal(err)
	}
	if item.Entry.Hollow() {
		return nil, wire.Invalid.Errorf("a post without its box")
	}
	if err := tx.CheckBar(item.Entry.Header); err != nil {
		return nil, err
	}
	// Otherwise anyone could fill a closed target by retracting what never was.
	if item.Entry.Retracts != nil && !Entries.Has(tx.Tx, item.Entry.Victims()[0][:]) {
		return nil, wire.Unavailable.Errorf("the post to take back has not arrived")
	}
	return a, tx.Fits(a, a.Urgency(), whose)
}

// admit takes an item into a target whose home is here, or changes nothing.
func (tx *Tx) admit(item target.Item) (*Target, error) {
	t, err := tx.Home(item.Entry.Target)
	if err != nil {
		return t, err
	}
	if tx.BarsRemoval(t, item.Entry.Header) {
		return t, wire.Denied.Errorf("only its owner's devices can remove posts from this closed target")
	}
	a, err := tx.Admissible(t, item, Recipients)
	if a != nil && err == nil {
		tx.Insert(a)
	}
	return t, err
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

// Deliver offers one item for first admission.
func (tx *Tx) Deliver(item target.Item) Verdict {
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
func (tx *Tx) judgeBody(t *Target, item target.Item) Verdict {
	// The record decides, not the policy, which may have changed since a first
	// delivery whose receipt was lost.
	id := item.Entry.ID()
	switch e, lacks := tx.Lacks(id); {
	case e.Extent == WithBody || e.Entry.Hollow():
		return Verdict{}
	case lacks || item.Entry.Time <= t.Lineage.Copied:
		return Verdict{Refusal: tx.Attach(id, e)}
	}
	return Verdict{Uncopied: &t.Charter}
}
