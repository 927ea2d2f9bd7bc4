package tables

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/addressbook"
	"example.org/ums/ta/store/bulletinbook"
	"example.org/ums/ta/store/hookbook"
	"example.org/ums/ta/store/notebook"
	"example.org/ums/ta/store/openings"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// AddressBook says who is behind an address.
func (tx *Tx) AddressBook() addressbook.Book {
	isUser := func(name keys.Name) bool { return tx.Account(name).exists() }
	return addressbook.Book{Tx: tx.Tx, Home: tx.Domain, IsUser: isUser, ListAt: tx.ListBook().At}
}

// Unaliased refuses an open target the name of a colleague's alias.
func (tx *Tx) Unaliased(name string, account keys.Name) error {
	return tx.AddressBook().Unaliased(keys.Name(name), tx.Domain, account)
}

// bulletinRoom bounds the log of announcements, in bytes.
const bulletinRoom = 256 << 20

// Bulletins returns the log of announcements.
func (tx *Tx) Bulletins() bulletinbook.Book {
	return bulletinbook.Book{Tx: tx.Tx, Now: tx.Now, Room: bulletinRoom}
}

// awaitAnnouncement goes with the arrival of a post.
func (tx *Tx) awaitAnnouncement(a *Arrival) {
	if a.target.Owner != "" && a.target.Charter.Policy.Audience == target.Anyone {
		if _, read := tx.Board().Public(a.Item.Entry.Target); !read.IsZero() && tx.Bulletins().Posted(a.Item.Entry.Header, a.ID) {
			tx.Changes.Unannounced = true
		}
	}
}

// withdrawAnnouncement goes with the removal of one.
func (tx *Tx) withdrawAnnouncement(h target.Header) {
	if tx.Bulletins().Removed(h, func() bool { return Spots.Any(tx.Tx, MessageKey(h.Target, h.Pointer.TISM)) }) {
		tx.Changes.Bulletins = true
	}
}

// Hooks returns the book of webhooks.
func (tx *Tx) Hooks() hookbook.Book { return hookbook.Book{Tx: tx.Tx} }

// Notes returns the book of offers and notes.
func (tx *Tx) Notes() notebook.Book {
	return notebook.Book{Tx: tx.Tx, Now: tx.Now, Ledger: noteLedger{tx}}
}

// noteLedger charges notes as internet mail is, so that they cannot crowd contacts out.
type noteLedger struct{ tx *Tx }

// NotePayer returns who is charged for a payer of [Tx.Notes].
func NotePayer(p notebook.Payer) Payer {
	if p.Strangers {
		return InternetPayer(p.Account)
	}
	return Payer(p.Account)
}

func (l noteLedger) Afford(p notebook.Payer, cost int64) error {
	if p.Strangers {
		return l.tx.AffordInternet(BillFor(NotePayer(p), cost))
	}
	return l.tx.Afford(NotePayer(p), cost, Ordinary, Yours)
}

func (l noteLedger) Charge(p notebook.Payer, amount int64) { l.tx.Charge(NotePayer(p), amount) }

func (l noteLedger) Reschedule(key kv.Key, from, to tism.Time) {
	l.tx.reschedule(from, to, endNote, key)
}

// Board returns the book of open targets.
func (tx *Tx) Board() openings.Board {
	return openings.Board{Tx: tx.Tx, Now: tx.Now, Target: func(id target.ID) (*target.Charter, keys.Name) {
		if t, ok := Targets.Get(tx.Tx, id[:]); ok {
			return &t.Charter, t.Owner
		}
		return nil, ""
	}, Amended: func(id target.ID) tism.Time {
		t, _ := Targets.Get(tx.Tx, id[:])
		return t.Amended
	}, Touched: func(name string) { tx.Changes.Names = append(tx.Changes.Names, name) }}
}

// Records returns the directory.
func (tx *Tx) Records() recordbook.Book {
	return recordbook.Book{Tx: tx.Tx, Lists: tx.Lists, Now: tx.Now, Size: tx.DirectorySize, Ledger: recordLedger{tx}}
}

type recordLedger struct{ tx *Tx }

func (l recordLedger) Afford(account keys.Name, cost int64) error {
	return l.tx.Afford(Payer(account), cost, Ordinary, Yours)
}

func (l recordLedger) Charge(account keys.Name, amount int64) { l.tx.Charge(Payer(account), amount) }
