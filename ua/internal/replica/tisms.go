package replica

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	tisms    kv.Table[checked] = "tisms"    // message
	retained kv.Table[kv.Mark] = "retained" // message, whatever tells its holders apart
)

// checked is a TISM whose encoding was checked when it came, and has been sealed in the cache since.
type checked tism.TISM

// TISM returns a message that is listed or retained, or else an empty one and false.
func (tx *Tx) TISM(id tism.ID) (*tism.TISM, bool) {
	t, err := tx.FindTISM(id)
	if err != nil {
		return new(tism.TISM), false
	}
	return t, true
}

// FindTISM is TISM that says why there is none.
func (tx *Tx) FindTISM(id tism.ID) (*tism.TISM, error) {
	if t, ok := tisms.Get(tx.DB, id[:]); ok {
		return (*tism.TISM)(&t), nil
	}
	if tx.Self.Lender != nil && listings.Any(tx.DB, id[:]) {
		return tx.Self.Lender.TISM(id)
	}
	return nil, wire.NotFound.Errorf("the body of %.10s is no longer on this device", id)
}

// HasTISM reports whether the cache itself has one.
func (tx *Tx) HasTISM(id tism.ID) bool { return tisms.Has(tx.DB, id[:]) }

// Item returns an entry with its TISM, if this device has that.
func (tx *Tx) Item(e target.Entry) (target.Item, bool) {
	if len(e.Box) == 0 {
		return target.Item{Entry: e}, true
	}
	t, ok := tx.TISM(e.Pointer.TISM)
	return target.Item{Entry: e, TISM: t}, ok
}

// Retain keeps a TISM and its body, listed or not, until the holder's key, which
// starts with the TISM's ID, is given to Release. With no TISM, it only counts
// the key among the holders.
func (tx *Tx) Retain(holder kv.Key, t *tism.TISM) {
	if t != nil {
		tx.keepTISM(tism.ID(holder), t)
	}
	if t != nil && t.Large() {
		tx.large = append(tx.large, tism.ID(holder))
	}
	retained.Put(tx.DB, holder, kv.Mark{})
}

// RetainedBodies returns the large messages that this transaction has given to Retain.
func (tx *Tx) RetainedBodies() []tism.ID { return tx.large }

// Release undoes Retain, if that was done. A TISM that is known to be small has no file to look for.
func (tx *Tx) Release(holder kv.Key, small bool) {
	if retained.Has(tx.DB, holder) {
		retained.Delete(tx.DB, holder)
		tx.dropTISM(tism.ID(holder), small)
	}
}

// Retained reports whether a TISM has any holder.
func (tx *Tx) Retained(id tism.ID) bool { return retained.Any(tx.DB, id[:]) }

// Holders returns the keys that were given to Retain and not yet to Release.
func (tx *Tx) Holders() []kv.Key { return retained.Keys(tx.DB, kv.Range{}) }

func (tx *Tx) keepTISM(id tism.ID, t *tism.TISM) {
	if !tx.HasTISM(id) {
		tisms.Put(tx.DB, id[:], checked(*t))
	}
}

func (tx *Tx) dropTISM(id tism.ID, small bool) {
	if !listings.Any(tx.DB, id[:]) && !tx.Retained(id) {
		tisms.Delete(tx.DB, id[:])
	}
	if !small {
		tx.dropped = append(tx.dropped, id)
	}
}
