package tables

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// MarkKey is a key of [Marks].
func MarkKey(id target.ID, mark keys.Hash) kv.Key { return kv.Join(id[:], mark[:]) }

// AffordBill is [Tx.Afford] for each payer of an ordinary bill.
func (tx *Tx) AffordBill(charges Bill, whose string) error {
	for _, p := range charges.payers {
		if err := tx.Afford(p, charges.costs[p], Ordinary, whose); err != nil {
			return err
		}
	}
	return nil
}

// Bill is what several arrivals cost their payers, each of whom pays for a TISM once.
type Bill struct {
	payers []Payer // in order of appearance
	costs  map[Payer]int64
	held   map[string]bool
}

// BillFor returns one that has a single payer.
func BillFor(p Payer, cost int64) Bill {
	return Bill{payers: []Payer{p}, costs: map[Payer]int64{p: cost}}
}

// Add enters what an arrival costs.
func (b *Bill) Add(tx *Tx, a *Arrival) {
	if b.costs == nil {
		b.costs, b.held = map[Payer]int64{}, map[string]bool{}
	}
	if b.costs[a.Payer] == 0 {
		b.payers = append(b.payers, a.Payer)
	}
	if key := string(HoldKey(a.Item.Entry.Pointer.TISM, a.Payer)); b.held[key] {
		b.costs[a.Payer] += a.Item.Entry.Weight()
	} else {
		b.costs[a.Payer] += tx.Cost(a)
		b.held[key] = a.Item.TISM != nil
	}
}

// AffordInternet is [Tx.Afford] for internet mail, which SMTP takes for all of its
// recipients or for none. If it fits one, it may overshoot for the others, and so
// fill a mailbox that would otherwise hold them all up for ever. It is never too
// large, since the sender will try for days and a quota can be raised.
func (tx *Tx) AffordInternet(charges Bill) error {
	fits, full := len(charges.payers) == 0, false
	for _, p := range charges.payers {
		room := tx.StrangersRoom(tx.Account(p.Account()))
		fits, full = fits || charges.costs[p] <= room, full || room == 0
	}
	switch {
	case len(charges.payers) > 0 && tx.Spare < 0:
		return DiskFull(tx.Domain)
	case full || !fits:
		return wire.Full.Errorf("%s quota at %s has no room for this message", Recipients, tx.Domain)
	}
	return nil
}
