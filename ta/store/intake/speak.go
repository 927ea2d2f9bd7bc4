package intake

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Speak admits verified small posts to one target, all or none, as [Deliver] would
// from any agent. The target's only home must be here: the commit is then the
// whole delivery, and no posting need follow it.
type Speak struct {
	Device tables.Device
	Target target.ID
	Items  []target.Item
}

// Apply implements [store.Command].
func (c Speak) Apply(tx *tables.Tx) (wire.Cursor, error) {
	arrivals, err := c.check(tx)
	if err != nil {
		return wire.Cursor{}, err
	}
	defer tx.Bring(wire.Source{Way: wire.FromDevice})()
	for _, a := range arrivals {
		tx.Insert(a)
	}
	return tx.Head(), nil
}

func (c Speak) check(tx *tables.Tx) ([]*tables.Arrival, error) {
	if device, _ := tables.Devices.Get(tx.Tx, c.Device.Key[:]); device.Outdated {
		return nil, tables.Outdated()
	}
	t, err := tx.Home(c.Target)
	if err != nil {
		return nil, err
	}
	if t.Shared || !slices.Equal(t.Charter.Policy.Homes(), []keys.Domain{tx.Domain}) {
		return nil, wire.Unsupported.Errorf("the target has other homes, so a post to it must be queued")
	}
	var arrivals []*tables.Arrival
	var charges tables.Bill
	seen := map[target.EntryID]bool{}
	for _, item := range c.Items {
		if item.Entry.Target != c.Target || item.TISM == nil || item.TISM.Large() {
			return nil, wire.Invalid.Errorf("only small posts to one target can go unqueued")
		}
		a, err := tx.Admissible(t, item, tables.Recipients)
		if err != nil {
			return nil, err
		}
		if a != nil && !seen[a.ID] {
			charges.Add(tx, a)
			arrivals, seen[a.ID] = append(arrivals, a), true
		}
	}
	if err := tx.AffordBill(charges, tables.Recipients); err != nil {
		return nil, err
	}
	return arrivals, nil
}
