package tables

import (
	"example.org/ums/internal/bodies"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/cratebook"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// Hold counts one payer's reasons to keep one TISM.
type Hold struct {
	// Holders counts entries, postings and leases; Bodies, those of them that
	// also need a large body.
	Holders int `cbor:"1,keyasint"`
	Bodies  int `cbor:"2,keyasint,omitempty"`
	// Weight and Size are those of the TISM and of its body.
	Weight int64 `cbor:"3,keyasint"`
	Size   int64 `cbor:"4,keyasint"`
}

// Extent says whether a holder needs a large body as well as its TISM.
type Extent bool

// WithBody is the extent of a holder that needs the body.
const WithBody Extent = true

// Cost returns what the payer is charged.
func (h Hold) Cost() (cost int64) {
	if h.Holders > 0 {
		cost += h.Weight
	}
	if h.Bodies > 0 {
		cost += h.Size
	}
	return cost
}

// Plus returns the hold with count more holders, or fewer if that is negative.
func (h Hold) Plus(count int, e Extent) Hold {
	if h.Holders += count; e == WithBody && h.Size > tism.MaxSmall {
		h.Bodies += count
	}
	return h
}

// HoldKey is a key of [Holds] and of [Leases].
func HoldKey(id tism.ID, p Payer) kv.Key { return kv.Join(id[:], kv.Word(p)) }

func (tx *Tx) holdOf(id tism.ID, t *tism.TISM, p Payer) Hold {
	h, _ := Holds.Get(tx.Tx, HoldKey(id, p))
	h.Weight, h.Size = t.Weight(), t.Size
	return h
}

// HoldCost returns what one more holder would cost the payer.
func (tx *Tx) HoldCost(id tism.ID, t *tism.TISM, p Payer, e Extent) int64 {
	h := tx.holdOf(id, t, p)
	return h.Plus(1, e).Cost() - h.Cost()
}

// Hold adds a holder, and stores the TISM if it is new.
func (tx *Tx) Hold(id tism.ID, t *tism.TISM, p Payer, e Extent) {
	if !TISMs.Has(tx.Tx, id[:]) {
		TISMs.Put(tx.Tx, id[:], *t)
	}
	before := tx.holdOf(id, t, p)
	after := before.Plus(1, e)
	Holds.Put(tx.Tx, HoldKey(id, p), after)
	tx.Charge(p, after.Cost()-before.Cost())
}

// Release takes a holder away, and deletes what nobody holds any more.
func (tx *Tx) Release(id tism.ID, p Payer, e Extent) {
	before, _ := Holds.Get(tx.Tx, HoldKey(id, p))
	after := before.Plus(-1, e)
	tx.Charge(p, after.Cost()-before.Cost())
	if after.Holders > 0 {
		Holds.Put(tx.Tx, HoldKey(id, p), after)
	} else {
		Holds.Delete(tx.Tx, HoldKey(id, p))
	}
	if before.Bodies > after.Bodies && !tx.BodyHeld(id) {
		tx.unshelve(id)
	}
	if !Holds.Any(tx.Tx, id[:]) {
		TISMs.Delete(tx.Tx, id[:])
		tx.dropSpares(id)
		tx.Erased = true
	} else if before.Size > tism.MaxSmall {
		tx.dropOrphan(id)
	}
}

// BodyHeld reports whether any holder needs a TISM's large body.
func (tx *Tx) BodyHeld(id tism.ID) bool {
	for _, h := range Holds.Scan(tx.Tx, kv.Range{Prefix: id[:]}) {
		if h.Bodies > 0 {
			return true
		}
	}
	return false
}

// NeedBody returns an error if the TISM's body is large and not here.
func (tx *Tx) NeedBody(id tism.ID, t *tism.TISM) error {
	if t.Large() && !Whole.Has(tx.Tx, id[:]) {
		return wire.NeedBody.Errorf("%s does not have the message's body yet", tx.Domain)
	}
	return nil
}

// NoBody refuses a request for a TISM that is not here.
func (tx *Tx) NoBody() error {
	return wire.NotFound.Errorf("%s does not have this message's body", tx.Domain)
}

// Shelved is the record of a body that is whole. Its tag matters only in a cluster.
type Shelved struct {
	Tag bodies.Tag `cbor:"1,keyasint,omitzero"`
}

// Crates returns the book of those that no message needs.
func (tx *Tx) Crates() cratebook.Book { return cratebook.Book{Tx: tx.Tx, Now: tx.Now} }

// Uses reports whether a crate is that of a whole body.
func (tx *Tx) Uses(crate bodies.Crate) bool {
	row, ok := Whole.Get(tx.Tx, crate.Body[:])
	return ok && row.Tag == crate.Tag
}

// unshelve forgets that a body is whole.
func (tx *Tx) unshelve(id tism.ID) {
	if tx.Crated {
		// A damaged record must not keep a message from being deleted.
		if row, ok, _ := Whole.Try(tx.Tx, id[:]); ok {
			tx.Crates().Discard(bodies.Crate{Body: id, Tag: row.Tag})
		}
	}
	Whole.Delete(tx.Tx, id[:])
	tx.Released = append(tx.Released, id)
}

// SplitHoldKey undoes [HoldKey].
func SplitHoldKey(key kv.Key) (tism.ID, Payer) {
	id := tism.ID(key)
	return id, Payer(key[len(id) : len(key)-1])
}
