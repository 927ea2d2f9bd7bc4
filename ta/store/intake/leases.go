package intake

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store/copies"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Lease makes room for a body that a device is about to upload. Like the other
// leases, its result says whether the body is whole already.
type Lease struct {
	// Account is empty for the operator.
	Account keys.Name
	TISM    *tism.TISM
}

// Apply implements [store.Command].
func (c Lease) Apply(tx *tables.Tx) (bool, error) {
	if c.Account == "" {
		return tx.Lease(c.TISM, tables.OperatorPayer, tables.OperatorLease, tables.Yours)
	}
	return tx.Lease(c.TISM, tables.Payer(c.Account), tables.DeviceLease, tables.Yours)
}

// LeaseFor makes room for the body of an item that a peer is delivering, if the
// item would otherwise be admitted.
type LeaseFor struct{ Item target.Item }

// Apply implements [store.Command].
func (c LeaseFor) Apply(tx *tables.Tx) (bool, error) {
	t, err := tx.Home(c.Item.Entry.Target)
	if err != nil {
		return false, err
	}
	switch e, lacks := tx.Lacks(c.Item.Entry.ID()); {
	case lacks:
		return copies.LeaseLacking{Entry: c.Item.Entry.ID()}.Apply(tx)
	case e.Extent == tables.WithBody:
		return true, nil // It came another way, and a lease would outlast its removal.
	case tx.IsRemoved(t, c.Item.Entry.Header, c.Item.Entry.ID()):
		// Not final: the poster's next try gets its receipt without the body.
		return false, wire.Unavailable.Errorf("this post has been removed")
	case len(e.Entry.Box) == 0:
		if err := wire.Refusal(target.Admit(&t.Charter, c.Item, tx.Now)); err != nil {
			return false, err
		}
	}
	if t.Extent(c.Item) != tables.WithBody {
		// Not final: the policy may have changed since the body was asked for.
		return false, wire.Unavailable.Errorf("this target takes no copies of bodies")
	}
	return tx.Lease(c.Item.TISM, t.Payer(), tables.PeerLease, tables.Recipients)
}
