package store

import (
	"time"

	"example.org/ums/internal/bodies"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// How long a lease holds a body that nothing else holds.
const (
	deviceLease   = 24 * time.Hour
	peerLease     = time.Hour
	operatorLease = time.Hour
)

// Lease makes room for a body that a device is about to upload. Like the other
// leases, its result says whether the body is whole already.
type Lease struct {
	// Account is empty for the operator.
	Account keys.Name
	TISM    *tism.TISM
}

func (c Lease) apply(tx *tx) (bool, error) {
	if c.Account == "" {
		return tx.lease(c.TISM, operatorPayer, operatorLease, yours)
	}
	return tx.lease(c.TISM, payer(c.Account), deviceLease, yours)
}

// LeaseFor makes room for the body of an item that a peer is delivering, if the
// item would otherwise be admitted.
type LeaseFor struct{ Item target.Item }

func (c LeaseFor) apply(tx *tx) (bool, error) {
	t, err := tx.home(c.Item.Entry.Target)
	if err != nil {
		return false, err
	}
	switch e, lacks := tx.lacks(c.Item.Entry.ID()); {
	case lacks:
		return LeaseLacking{c.Item.Entry.ID()}.apply(tx)
	case e.Extent == withBody:
		return true, nil // It came another way, and a lease would outlast its removal.
	case tx.isRemoved(t, c.Item.Entry.Header, c.Item.Entry.ID()):
		// Not final: the poster's next try gets its receipt without the body.
		return false, wire.Unavailable.Errorf("this post has been removed")
	case len(e.Entry.Box) == 0:
		if err := wire.Refusal(target.Admit(&t.Charter, c.Item, tx.now)); err != nil {
			return false, err
		}
	}
	if t.extent(c.Item) != withBody {
		// Not final: the policy may have changed since the body was asked for.
		return false, wire.Unavailable.Errorf("this target takes no copies of bodies")
	}
	return tx.lease(c.Item.TISM, t.payer(), peerLease, recipients)
}

func (tx *tx) lease(t *tism.TISM, p payer, term time.Duration, whose string) (bool, error) {
	id := t.ID()
	key, have := holdKey(id, p), whole.Has(tx.Tx, id[:])
	if !t.Large() {
		return false, wire.Invalid.Errorf("a small body travels with its entry")
	}
	if !leases.Has(tx.Tx, key) {
		if err := tx.afford(p, tx.holdCost(id, t, p, withBody), ordinary, whose); err != nil {
			return false, err
		}
		if !have && tx.spare < t.Size {
			return false, diskFull(tx.domain)
		}
		tx.hold(id, t, p, withBody)
		tx.schedule(tx.now.Add(term), endLease, key)
	}
	leases.Put(tx.Tx, key, tx.now.Add(term))
	return have, nil
}

// endLease gives up a lease, if there is one.
func (tx *tx) endLease(id tism.ID, p payer) {
	if leases.Has(tx.Tx, holdKey(id, p)) {
		if p == cachePayer {
			tx.vacate(id)
		}
		leases.Delete(tx.Tx, holdKey(id, p))
		tx.release(id, p, withBody)
	}
}

// Finish records that a leased body is whole and synced.
type Finish struct {
	TISM tism.ID
	// In is where it is. The writer deletes bodies, so only the writer can
	// tell that this one was not deleted, with an earlier lease, just now.
	In bodies.Dir
}

func (c Finish) apply(tx *tx) (wire.Nothing, error) {
	if !tx.bodyHeld(c.TISM) {
		tx.released = append(tx.released, c.TISM)
	} else if !tx.crated && c.In.Has(c.TISM) {
		whole.Put(tx.Tx, c.TISM[:], shelved{})
		return wire.Nothing{}, nil
	}
	return wire.Nothing{}, tookTooLong()
}

func tookTooLong() error { return wire.NeedBody.Errorf("the upload took too long; start it again") }
