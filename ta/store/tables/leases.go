package tables

import (
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// How long a lease holds a body that nothing else holds.
const (
	DeviceLease   = 24 * time.Hour
	PeerLease     = time.Hour
	OperatorLease = time.Hour
)

// Lease holds a large body for a term, and reports whether it is whole already.
func (tx *Tx) Lease(t *tism.TISM, p Payer, term time.Duration, whose string) (bool, error) {
	id := t.ID()
	key, have := HoldKey(id, p), Whole.Has(tx.Tx, id[:])
	if !t.Large() {
		return false, wire.Invalid.Errorf("a small body travels with its entry")
	}
	if !Leases.Has(tx.Tx, key) {
		if err := tx.Afford(p, tx.HoldCost(id, t, p, WithBody), Ordinary, whose); err != nil {
			return false, err
		}
		if !have && tx.Spare < t.Size {
			return false, DiskFull(tx.Domain)
		}
		tx.Hold(id, t, p, WithBody)
		tx.Schedule(tx.Now.Add(term), EndLease, key)
	}
	Leases.Put(tx.Tx, key, tx.Now.Add(term))
	return have, nil
}

// EndLease gives up a lease, if there is one.
func (tx *Tx) EndLease(id tism.ID, p Payer) {
	if Leases.Has(tx.Tx, HoldKey(id, p)) {
		if p == CachePayer {
			tx.vacate(id)
		}
		Leases.Delete(tx.Tx, HoldKey(id, p))
		tx.Release(id, p, WithBody)
	}
}

// Lacks returns an entry that is waiting for its large body.
func (tx *Tx) Lacks(id target.EntryID) (Entry, bool) {
	e, ok := Entries.Get(tx.Tx, id[:])
	return e, ok && Lacking.Has(tx.Tx, EntryKey(e.Entry.Target, id))
}

// Attach makes an entry hold its large body, which must be whole, and ends its lease.
func (tx *Tx) Attach(id target.EntryID, e Entry) error {
	message := e.Entry.Pointer.TISM
	t := tx.TISM(message)
	if err := tx.Afford(e.Payer, tx.HoldCost(message, t, e.Payer, WithBody), Essential, Recipients); err != nil {
		return err
	}
	if err := tx.NeedBody(message, t); err != nil {
		return err
	}
	tx.Hold(message, t, e.Payer, WithBody)
	tx.Release(message, e.Payer, e.Extent)
	tx.EndLease(message, e.Payer)
	e.Extent = WithBody
	Entries.Put(tx.Tx, id[:], e)
	Lacking.Delete(tx.Tx, EntryKey(e.Entry.Target, id))
	return nil
}
