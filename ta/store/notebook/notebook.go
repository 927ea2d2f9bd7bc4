// Package notebook is the part of a store that keeps people's offers to take questions,
// and the sealed notes that wait for them.
//
// A note waits until a device files it, however long that takes. What is then left of it
// is the way back to its sender, which also tells a retry from a new note.
package notebook

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

// The tables, each with its key.
const (
	pigeonholes kv.Table[pigeonhole] = "pigeonholes"   // pigeonhole
	leases      kv.Table[lease]      = "offer-leases"  // name, pigeonhole that has an offer
	notes       kv.Table[note]       = "notes"         // name, note
	waiting     kv.Table[kv.Mark]    = "notes-waiting" // name, pigeonhole, time, note
)

// Payer is an account, or with Strangers the part of it that they may fill.
type Payer struct {
	Account   keys.Name
	Strangers bool
}

// Ledger is what a book needs of the store around it.
type Ledger interface {
	// Afford fails unless a payer has room.
	Afford(p Payer, cost int64) error
	// Charge adds to a payer's usage, or refunds.
	Charge(p Payer, amount int64)
	// Reschedule moves the call of [Book.Expire] for a key. Zero stands for never.
	Reschedule(key kv.Key, from, to tism.Time)
}

// Book is the offers and notes within one transaction.
type Book struct {
	Tx     *kv.Tx
	Now    tism.Time
	Ledger Ledger
}

// What a deadline is for, as the first byte of its key.
const (
	pigeonholeEnds byte = iota
	noteEnds
)

// Expire forgets the pigeonhole or the note whose time has come.
func (b Book) Expire(key kv.Key) {
	if key[0] == pigeonholeEnds {
		if p, ok := pigeonholes.Get(b.Tx, key[1:]); ok {
			b.close(p)
		}
	} else if n, ok := notes.Get(b.Tx, key[1:]); ok {
		b.Ledger.Charge(n.payer(), -n.weight())
		notes.Delete(b.Tx, key[1:])
	}
}

// Audit reports each way in which the tables disagree, with each other or with the
// accounts, and returns what each payer should have been charged.
func (b Book) Audit(exists func(keys.Name) bool, fault func(format string, args ...any)) map[Payer]int64 {
	usage, offers, unfiled, all := map[Payer]int64{}, 0, 0, kv.Range{}
	for key, p := range pigeonholes.Scan(b.Tx, all) {
		usage[p.payer()] += p.weight()
		l, leased := leases.Get(b.Tx, p.leaseKey())
		if string(key) != string(p.ID[:]) || !exists(p.Account) || leased != (p.Offer != nil) || leased && l.Until != p.Until {
			fault("pigeonhole %s belongs to no account, or does not match its lease", p.ID)
		}
		if leased {
			offers++
		}
	}
	for key, n := range notes.Scan(b.Tx, all) {
		usage[n.payer()] += n.weight()
		if string(key) != string(noteKey(n.Account, n.ID)) || !exists(n.Account) || waiting.Has(b.Tx, n.waitingKey()) != (n.Note != nil) {
			fault("note %s belongs to no account, or is neither waiting nor filed", n.ID)
		}
		if n.Note != nil {
			unfiled++
		}
	}
	if leases.Count(b.Tx, all) != offers || waiting.Count(b.Tx, all) != unfiled {
		fault("the tables of %d offers and %d waiting notes do not add up", offers, unfiled)
	}
	return usage
}
