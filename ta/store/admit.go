package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func markKey(id target.ID, mark keys.Hash) kv.Key { return kv.Join(id[:], mark[:]) }

// Admit puts posts into targets here, all or none, and makes no postings. Each
// is charged to its target's owner, even in a public inbox, and holds its large
// body under any strategy.
type Admit struct {
	// Account must own the targets. With none, it is the operator who asks.
	Account keys.Name
	wire.Admission
}

func (c Admit) apply(tx *tx) (wire.Admitted, error) {
	arrivals, err := c.arrivals(tx)
	if err != nil {
		return wire.Admitted{}, err
	}
	if err := c.check(tx, arrivals); err != nil {
		return wire.Admitted{}, err
	}
	defer tx.bring(wire.Source{Way: c.way()})()
	admitted := wire.Admitted{New: make([]bool, len(arrivals))}
	for i, a := range arrivals {
		if admitted.New[i] = a != nil; a != nil {
			tx.insert(a)
		}
	}
	for _, marked := range c.Items {
		if marked.Item.TISM.Large() {
			tx.endLease(marked.Item.Entry.Pointer.TISM, uploader(c.Account))
		}
	}
	admitted.Witness = tx.head()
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
func (c Admit) arrivals(tx *tx) ([]*arrival, error) {
	arrivals, seen := make([]*arrival, len(c.Items)), map[string]bool{}
	for i, marked := range c.Items {
		t, err := tx.owned(marked.Item.Entry.Target, c.Account)
		if err != nil {
			return nil, err
		}
		a := tx.arrive(t, marked.Item)
		if a == nil || seen[string(a.id[:])] {
			continue
		}
		if key := markKey(marked.Item.Entry.Target, marked.Mark); marked.Mark != (keys.Hash{}) && a.item.TISM != nil {
			if seen[string(key)] || marks.Has(tx.Tx, key) {
				continue
			}
			a.mark, seen[string(key)] = marked.Mark, true
		}
		if err := target.Admit(&t.Charter, marked.Item, tx.now); err != nil {
			return nil, wire.Refusal(err)
		}
		if a.payer = payer(t.Owner); c.Internet {
			a.payer = internetPayer(t.Owner)
		}
		a.extent = extent(a.item.TISM != nil && a.item.TISM.Large())
		arrivals[i], seen[string(a.id[:])] = a, true
	}
	return arrivals, nil
}

// check finds what would refuse the arrivals. Room comes before bodies, so that
// none is sent in vain.
func (c Admit) check(tx *tx, arrivals []*arrival) error {
	var missing error
	var charges bill
	for _, a := range arrivals {
		if a != nil {
			charges.add(tx, a)
			if a.extent == withBody && missing == nil {
				missing = tx.needBody(a.item.Entry.Pointer.TISM, a.item.TISM)
			}
		}
	}
	if err := c.afford(tx, charges); err != nil {
		return err
	}
	return missing
}

func (c Admit) afford(tx *tx, charges bill) error {
	if c.Internet {
		return tx.affordInternet(charges)
	}
	whose := yours
	if c.Account == "" {
		whose = recipients
	}
	return tx.affordBill(charges, whose)
}

// affordBill is [tx.afford] for each payer of an ordinary bill.
func (tx *tx) affordBill(charges bill, whose string) error {
	for _, p := range charges.payers {
		if err := tx.afford(p, charges.costs[p], ordinary, whose); err != nil {
			return err
		}
	}
	return nil
}

// bill is what several arrivals cost their payers, each of whom pays for a TISM once.
type bill struct {
	payers []payer // in order of appearance
	costs  map[payer]int64
	held   map[string]bool
}

// billFor returns one that has a single payer.
func billFor(p payer, cost int64) bill {
	return bill{payers: []payer{p}, costs: map[payer]int64{p: cost}}
}

func (b *bill) add(tx *tx, a *arrival) {
	if b.costs == nil {
		b.costs, b.held = map[payer]int64{}, map[string]bool{}
	}
	if b.costs[a.payer] == 0 {
		b.payers = append(b.payers, a.payer)
	}
	if key := string(holdKey(a.item.Entry.Pointer.TISM, a.payer)); b.held[key] {
		b.costs[a.payer] += a.item.Entry.Weight()
	} else {
		b.costs[a.payer] += tx.cost(a)
		b.held[key] = a.item.TISM != nil
	}
}

// Abandon ends the operator's leases on bodies that were not admitted. Nobody's
// quota bounds those, so they must not pile up behind a full mailbox.
type Abandon struct{ TISMs []tism.ID }

func (c Abandon) apply(tx *tx) (wire.Nothing, error) {
	for _, id := range c.TISMs {
		tx.endLease(id, operatorPayer)
	}
	return wire.Nothing{}, nil
}

// Marked says which marks are in use in a target. Account is as in [Admit].
func (s *Store) Marked(account keys.Name, request wire.MarkedRequest) ([]bool, error) {
	return read(s, func(tx *tx) ([]bool, error) {
		if _, err := tx.owned(request.Target, account); err != nil {
			return nil, err
		}
		found := make([]bool, len(request.Marks))
		for i, mark := range request.Marks {
			found[i] = marks.Has(tx.Tx, markKey(request.Target, mark))
		}
		return found, nil
	})
}
