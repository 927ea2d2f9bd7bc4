package intake

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/notebook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

// ReadNotes reads from a snapshot of the offers and notes.
func ReadNotes[R any](s *store.Store, look func(notebook.Book) (R, error)) (R, error) {
	return store.Read(s, func(tx *tables.Tx) (R, error) { return look(tx.Notes()) })
}

// SetOffer changes an offer of an account.
type SetOffer struct {
	Account keys.Name
	Change  wire.OfferChange
}

// Apply implements [store.Command].
func (c SetOffer) Apply(tx *tables.Tx) (wire.Nothing, error) {
	return wire.Nothing{}, tx.Notes().SetOffer(c.Account, c.Change)
}

// RenewOffers gives those of an account a full term.
type RenewOffers struct{ Account keys.Name }

// Apply implements [store.Command].
func (c RenewOffers) Apply(tx *tables.Tx) (wire.Nothing, error) {
	tx.Notes().Renew(c.Account)
	return wire.Nothing{}, nil
}

// OpenPigeonhole keeps one of an account's for a new trail, and with New may make it.
type OpenPigeonhole struct {
	Account keys.Name
	ID      wire.Pigeonhole
	New     bool
}

// Apply implements [store.Command].
func (c OpenPigeonhole) Apply(tx *tables.Tx) (wire.Nothing, error) {
	return wire.Nothing{}, tx.Notes().Open(c.Account, c.ID, c.New)
}

// KeepNote takes a note that was relayed to a pigeonhole.
type KeepNote struct {
	Account keys.Name
	In      wire.Pigeonhole
	From    wire.Trail
	Note    wire.Note
}

// Apply implements [store.Command].
func (c KeepNote) Apply(tx *tables.Tx) (wire.Nothing, error) {
	err := tx.Notes().Keep(c.Account, c.In, c.From, c.Note)
	if err == nil {
		tx.Changes.Accounts = append(tx.Changes.Accounts, c.Account)
	}
	return wire.Nothing{}, err
}

// FileNote carries out [wire.FileNote]. The message is charged as its note was.
type FileNote struct {
	Account keys.Name
	wire.NoteFiling
}

// Apply implements [store.Command].
func (c FileNote) Apply(tx *tables.Tx) (wire.Nothing, error) {
	return wire.Nothing{}, tx.Notes().File(c.Account, c.ID, c.Memo, func() (err error) {
		if tx.Erased = true; c.Item != nil {
			_, err = Admit{c.Account, wire.Admission{Items: []wire.MarkedItem{{Item: *c.Item, Mark: c.Mark}}, Internet: true}}.Apply(tx)
		}
		return err
	})
}
