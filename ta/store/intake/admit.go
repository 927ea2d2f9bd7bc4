package intake

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Admit puts posts into targets here, all or none, and makes no postings. Each
// is charged to its target's owner, even in a public inbox, and holds its large
// body under any strategy.
type Admit struct {
	// Account must own the targets. With none, it is the operator who asks.
	Account keys.Name
	wire.Admission
}

// Apply implements [store.Command].
func (c Admit) Apply(tx *tables.Tx) (wire.Admitted, error) {
	arrivals, err := c.arrivals(tx)
	if err != nil {
		return wire.Admitted{}, err
	}
	if err := c.check(tx, arrivals); err != nil {
		return wire.Admitted{}, err
	}
	defer tx.Bring(wire.Source{Way: c.way()})()
	admitted := wire.Admitted{New: make([]bool, len(arrivals))}
	for i, a := range arrivals {
		if admitted.New[i] = a != nil; a != nil {
			tx.Insert(a)
		}
	}
	for _, marked := range c.Items {
		if marked.Item.TISM.Large() {
			tx.EndLease(marked.Item.Entry.Pointer.TISM, tables.Uploader(c.Account))
		}
	}
	admitted.Witness = tx.Head()
	return admitted, nil
}

func (c Admit) way() wire.Way {
	switch {
	case c.Account != "":
		return wire.FromDevice
	case c.Internet:
		return wire.FromGateway
	}
	return wire.FromOperator
}

// arrivals has nil for each item that is passed over.
func (c Admit) arrivals(tx *tables.Tx) ([]*tables.Arrival, error) {
	arrivals, seen := make([]*tables.Arrival, len(c.Items)), map[string]bool{}
	for i, marked := range c.Items {
		t, err := tx.Owned(marked.Item.Entry.Target, c.Account)
		if err != nil {
			return nil, err
		}
		a := tx.Arrive(t, marked.Item)
		if a == nil || seen[string(a.ID[:])] {
			continue
		}
		if key := tables.MarkKey(marked.Item.Entry.Target, marked.Mark); marked.Mark != (keys.Hash{}) && a.Item.TISM != nil {
			if seen[string(key)] || tables.Marks.Has(tx.Tx, key) {
				continue
			}
			a.Mark, seen[string(key)] = marked.Mark, true
		}
		if err := target.Admit(&t.Charter, marked.Item, tx.Now); err != nil {
			return nil, wire.Refusal(err)
		}
		if a.Payer = tables.Payer(t.Owner); c.Internet {
			a.Payer = tables.InternetPayer(t.Owner)
		}
		a.Extent = tables.Extent(a.Item.TISM != nil && a.Item.TISM.Large())
		arrivals[i], seen[string(a.ID[:])] = a, true
	}
	return arrivals, nil
}

// check finds what would refuse the arrivals. Room comes before bodies, so that
// none is sent in vain.
func (c Admit) check(tx *tables.Tx, arrivals []*tables.Arrival) error {
	var missing error
	var charges tables.Bill
	for _, a := range arrivals {
		if a != nil {
			charges.Add(tx, a)
			if a.Extent == tables.WithBody && missing == nil {
				missing = tx.NeedBody(a.Item.Entry.Pointer.TISM, a.Item.TISM)
			}
		}
	}
	if err := c.afford(tx, charges); err != nil {
		return err
	}
	return missing
}

func (c Admit) afford(tx *tables.Tx, charges tables.Bill) error {
	if c.Internet {
		return tx.AffordInternet(charges)
	}
	whose := tables.Yours
	if c.Account == "" {
		whose = tables.Recipients
	}
	return tx.AffordBill(charges, whose)
}

// Abandon ends the operator's leases on bodies that were not admitted. Nobody's
// quota bounds those, so they must not pile up behind a full mailbox.
type Abandon struct{ TISMs []tism.ID }

// Apply implements [store.Command].
func (c Abandon) Apply(tx *tables.Tx) (wire.Nothing, error) {
	for _, id := range c.TISMs {
		tx.EndLease(id, tables.OperatorPayer)
	}
	return wire.Nothing{}, nil
}

// Marked says which marks are in use in a target. Account is as in [Admit].
func Marked(s *store.Store, account keys.Name, request wire.MarkedRequest) ([]bool, error) {
	return store.Read(s, func(tx *tables.Tx) ([]bool, error) {
		if _, err := tx.Owned(request.Target, account); err != nil {
			return nil, err
		}
		found := make([]bool, len(request.Marks))
		for i, mark := range request.Marks {
			found[i] = tables.Marks.Has(tx.Tx, tables.MarkKey(request.Target, mark))
		}
		return found, nil
	})
}
