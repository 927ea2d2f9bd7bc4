package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/notebook"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

func (tx *tx) notes() notebook.Book {
	return notebook.Book{Tx: tx.Tx, Now: tx.now, Ledger: noteLedger{tx}}
}

// noteLedger charges notes as internet mail is, so that they cannot crowd contacts out.
type noteLedger struct{ *tx }

func notePayer(p notebook.Payer) payer {
	if p.Strangers {
		return internetPayer(p.Account)
	}
	return payer(p.Account)
}

func (l noteLedger) Afford(p notebook.Payer, cost int64) error {
	if p.Strangers {
		return l.affordInternet(billFor(notePayer(p), cost))
	}
	return l.afford(notePayer(p), cost, ordinary, yours)
}

func (l noteLedger) Charge(p notebook.Payer, amount int64) { l.charge(notePayer(p), amount) }

func (l noteLedger) Reschedule(key kv.Key, from, to tism.Time) {
	l.reschedule(from, to, endNote, key)
}

func (a *audit) notes() {
	for p, used := range a.tx.notes().Audit(func(name keys.Name) bool { return accounts.Has(a.tx.Tx, kv.Word(name)) }, a.fault) {
		a.usage[notePayer(p)] += used
	}
}

// ReadNotes reads from a snapshot of the offers and notes.
func ReadNotes[R any](s *Store, look func(notebook.Book) (R, error)) (R, error) {
	return read(s, func(tx *tx) (R, error) { return look(tx.notes()) })
}

// SetOffer changes an offer of an account.
type SetOffer struct {
	Account keys.Name
	Change  wire.OfferChange
}

//nolint:unparam // The results are those of every [Command].
func (c SetOffer) apply(tx *tx) (wire.Nothing, error) {
	return wire.Nothing{}, tx.notes().SetOffer(c.Account, c.Change)
}

// RenewOffers gives those of an account a full term.
type RenewOffers struct{ Account keys.Name }

//nolint:unparam // The results are those of every [Command].
func (c RenewOffers) apply(tx *tx) (wire.Nothing, error) {
	tx.notes().Renew(c.Account)
	return wire.Nothing{}, nil
}

// OpenPigeonhole keeps one of an account's for a new trail, and with New may make it.
type OpenPigeonhole struct {
	Account keys.Name
	ID      wire.Pigeonhole
	New     bool
}

func (c OpenPigeonhole) apply(tx *tx) (wire.Nothing, error) {
	return wire.Nothing{}, tx.notes().Open(c.Account, c.ID, c.New)
}

// KeepNote takes a note that was relayed to a pigeonhole.
type KeepNote struct {
	Account keys.Name
	In      wire.Pigeonhole
	From    wire.Trail
	Note    wire.Note
}

func (c KeepNote) apply(tx *tx) (wire.Nothing, error) {
	err := tx.notes().Keep(c.Account, c.In, c.From, c.Note)
	if err == nil {
		tx.changes.Accounts = append(tx.changes.Accounts, c.Account)
	}
	return wire.Nothing{}, err
}

// FileNote carries out [wire.FileNote]. The message is charged as its note was.
type FileNote struct {
	Account keys.Name
	wire.NoteFiling
}

//nolint:unparam // The results are those of every [Command].
func (c FileNote) apply(tx *tx) (wire.Nothing, error) {
	return wire.Nothing{}, tx.notes().File(c.Account, c.ID, c.Memo, func() (err error) {
		if tx.erased = true; c.Item != nil {
			_, err = Admit{c.Account, wire.Admission{Items: []wire.MarkedItem{{Item: *c.Item, Mark: c.Mark}}, Internet: true}}.apply(tx)
		}
		return err
	})
}
