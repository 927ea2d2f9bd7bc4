package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// hold counts one payer's reasons to keep one TISM.
type hold struct {
	// Holders counts entries, postings and leases; Bodies, those of them that
	// also need a large body.
	Holders int `cbor:"1,keyasint"`
	Bodies  int `cbor:"2,keyasint,omitempty"`
	// Weight and Size are those of the TISM and of its body.
	Weight int64 `cbor:"3,keyasint"`
	Size   int64 `cbor:"4,keyasint"`
}

// extent says whether a holder needs a large body as well as its TISM.
type extent bool

const withBody extent = true

// cost returns what the payer is charged.
func (h hold) cost() (cost int64) {
	if h.Holders > 0 {
		cost += h.Weight
	}
	if h.Bodies > 0 {
		cost += h.Size
	}
	return cost
}

// plus returns the hold with count more holders, or fewer if that is negative.
func (h hold) plus(count int, e extent) hold {
	if h.Holders += count; e == withBody && h.Size > tism.MaxSmall {
		h.Bodies += count
	}
	return h
}

func holdKey(id tism.ID, p payer) kv.Key { return kv.Join(id[:], kv.Word(p)) }

func (tx *tx) holdOf(id tism.ID, t *tism.TISM, p payer) hold {
	h, _ := holds.Get(tx.Tx, holdKey(id, p))
	h.Weight, h.Size = t.Weight(), t.Size
	return h
}

// holdCost returns what one more holder would cost the payer.
func (tx *tx) holdCost(id tism.ID, t *tism.TISM, p payer, e extent) int64 {
	h := tx.holdOf(id, t, p)
	return h.plus(1, e).cost() - h.cost()
}

// hold adds a holder, and stores the TISM if it is new.
func (tx *tx) hold(id tism.ID, t *tism.TISM, p payer, e extent) {
	if !tisms.Has(tx.Tx, id[:]) {
		tisms.Put(tx.Tx, id[:], *t)
	}
	before := tx.holdOf(id, t, p)
	after := before.plus(1, e)
	holds.Put(tx.Tx, holdKey(id, p), after)
	tx.charge(p, after.cost()-before.cost())
}

// release takes a holder away, and deletes what nobody holds any more.
func (tx *tx) release(id tism.ID, p payer, e extent) {
	before, _ := holds.Get(tx.Tx, holdKey(id, p))
	after := before.plus(-1, e)
	tx.charge(p, after.cost()-before.cost())
	if after.Holders > 0 {
		holds.Put(tx.Tx, holdKey(id, p), after)
	} else {
		holds.Delete(tx.Tx, holdKey(id, p))
	}
	if before.Bodies > after.Bodies && !tx.bodyHeld(id) {
		tx.unshelve(id)
	}
	if !holds.Any(tx.Tx, id[:]) {
		tisms.Delete(tx.Tx, id[:])
		tx.dropSpares(id)
		tx.erased = true
	} else if before.Size > tism.MaxSmall {
		tx.dropOrphan(id)
	}
}

func (tx *tx) bodyHeld(id tism.ID) bool {
	for _, h := range holds.Scan(tx.Tx, kv.Range{Prefix: id[:]}) {
		if h.Bodies > 0 {
			return true
		}
	}
	return false
}

// needBody returns an error if the TISM's body is large and not here.
func (tx *tx) needBody(id tism.ID, t *tism.TISM) error {
	if t.Large() && !whole.Has(tx.Tx, id[:]) {
		return wire.NeedBody.Errorf("%s does not have the message's body yet", tx.domain)
	}
	return nil
}

// Body is what the store has of a large body.
type Body struct {
	tism.Envelope
	// Whole is set once all of it is on disk, and Held while something needs it there.
	Whole, Held bool
}

// Body looks up a TISM that something holds.
func (s *Store) Body(id tism.ID) (Body, error) {
	return read(s, func(tx *tx) (Body, error) {
		t, ok := tisms.Get(tx.Tx, id[:])
		if !ok {
			return Body{}, tx.noBody()
		}
		return Body{t.Envelope, whole.Has(tx.Tx, id[:]), tx.bodyHeld(id)}, nil
	})
}

func (tx *tx) noBody() error {
	return wire.NotFound.Errorf("%s does not have this message's body", tx.domain)
}
