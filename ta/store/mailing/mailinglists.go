package mailing

import (
	"cmp"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/listbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Consult looks something up among the mailing lists.
func Consult[R any](s *store.Store, look func(listbook.Book) (R, error)) (R, error) {
	return store.Read(s, func(tx *tables.Tx) (R, error) { return look(tx.ListBook()) })
}

// OpenList is [wire.OpenList].
type OpenList struct {
	Account keys.Name
	Opening wire.ListOpening
}

// Apply implements [store.Command].
func (c OpenList) Apply(tx *tables.Tx) (wire.List, error) {
	switch address := c.Opening.Address; {
	case !tx.AddressBook().Serves(address.Domain()):
		return wire.List{}, wire.Denied.Errorf("%s is not a domain of your server; choose an address at %s", address.Domain(), tx.Domain)
	case len(tx.AddressBook().Users(address)) > 0:
		return wire.List{}, wire.Exists.Errorf("%s is a user's or a shared address; choose another name", address)
	}
	if err := tx.AddressBook().Unaliased(c.Opening.Address.Name(), c.Opening.Address.Domain(), ""); err != nil {
		return wire.List{}, err
	}
	return tx.ListBook().Open(c.Account, c.Opening)
}

// Subscribe is [wire.Subscribe]. With no account, it is the gateway that asks.
type Subscribe struct {
	Account keys.Name
	wire.Subscription
}

// Apply implements [store.Command].
func (c Subscribe) Apply(tx *tables.Tx) (wire.Subscriber, error) {
	return tx.ListBook().Subscribe(c.Account, c.Subscription)
}

// Relist is any other change to a mailing list. It has one of its pointers set.
type Relist struct {
	Account  keys.Name
	Entrust  *wire.ListKeys
	Remove   *keys.Address
	Hold     *wire.Held
	Moderate *wire.Moderation
	Done     *wire.Done
	Reseal   *wire.Resealed
}

// Apply implements [store.Command].
func (c Relist) Apply(tx *tables.Tx) (_ wire.Nothing, err error) {
	switch book := tx.ListBook(); {
	case c.Entrust != nil:
		err = book.Entrust(c.Account, *c.Entrust)
	case c.Remove != nil:
		err = book.Remove(*c.Remove)
	case c.Hold != nil:
		err = book.Hold(*c.Hold, func(owner keys.Name) error { return holdMail(tx, owner, c.Hold.Item) })
	case c.Moderate != nil:
		err = book.Moderate(c.Account, *c.Moderate)
	case c.Done != nil:
		err = book.Done(*c.Done, func(owner keys.Name, copies []listbook.Copy) error { return mail(tx, owner, c.Done.TISM, copies) })
	case c.Reseal != nil:
		err = reseal(tx, *c.Reseal)
	}
	return wire.Nothing{}, err
}

// holdMail charges held mail as the internet mail that it is.
func holdMail(tx *tables.Tx, owner keys.Name, item target.Item) error {
	id, p := item.Entry.Pointer.TISM, tables.InternetPayer(owner)
	cost := item.Weight() + tx.HoldCost(id, item.TISM, p, tables.WithBody)
	if err := cmp.Or(tx.AffordInternet(tables.BillFor(p, cost)), tx.NeedBody(id, item.TISM)); err != nil {
		return err
	}
	tx.KeepHeld(owner, item)
	return nil
}

// mail queues a list's copies of one message, at its owner's cost.
func mail(tx *tables.Tx, owner keys.Name, t *tism.TISM, copies []listbook.Copy) error {
	id := t.ID()
	cost, homes := tx.HoldCost(id, t, tables.Payer(owner), tables.WithBody), map[keys.Domain]bool{}
	for _, c := range copies {
		cost, homes[c.Mailing.To.Domain()] = cost+tables.PostingWeight+c.Entry.Weight(), true
	}
	if err := cmp.Or(tx.Afford(tables.Payer(owner), cost, tables.Ordinary, "the list's owner's"), tx.MayQueue(keys.Name(copies[0].Mailing.List), homes), tx.NeedBody(id, t)); err != nil {
		return err
	}
	for _, c := range copies {
		queueCopy(tx, t, tables.Posting{Account: owner, Home: c.Mailing.To.Domain(), Entry: &c.Entry, Since: tx.Now, Internet: true, Mailing: &c.Mailing})
	}
	return nil
}

func queueCopy(tx *tables.Tx, t *tism.TISM, p tables.Posting) {
	p.Outcome.Entry, p.Holds = p.Entry.ID(), p.Entry.Pointer.TISM
	p.Label()
	if !tables.Postings.Has(tx.Tx, p.Outcome.Entry[:]) {
		tx.Charge(p.Payer(), p.Weight())
		tx.CountBacklog(&p, 1)
		tx.Hold(p.Holds, t, p.Payer(), tables.WithBody)
		tx.Requeue(&p, p.Home, tx.Now, nil)
	}
}

// reseal does [wire.Reseal].
func reseal(tx *tables.Tx, r wire.Resealed) error {
	old, _ := tables.Postings.Get(tx.Tx, r.Copy[:])
	if old.Entry == nil || old.Mailing == nil || !old.Internet {
		return nil
	}
	id, t := r.Item.Entry.Pointer.TISM, r.Item.TISM
	cost := tables.PostingWeight + r.Item.Entry.Weight() + tx.HoldCost(id, t, old.Payer(), tables.WithBody)
	if err := cmp.Or(tx.Afford(old.Payer(), cost, tables.Ordinary, "the list's owner's"), tx.NeedBody(id, t)); err != nil {
		return err
	}
	queueCopy(tx, t, tables.Posting{Account: old.Account, Home: old.Home, Entry: &r.Item.Entry, Since: old.Since, Mailing: old.Mailing})
	tx.ListBook().Resealed(*old.Mailing)
	tx.Settle(&old, wire.Delivered, nil, nil)
	return nil
}
