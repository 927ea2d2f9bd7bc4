package store

import (
	"cmp"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/listbook"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func (tx *tx) listbook() listbook.Book {
	return listbook.Book{Tx: tx.Tx, Now: tx.now, Store: forLists{tx}}
}

// ConsultLists looks something up among the mailing lists.
func ConsultLists[R any](s *Store, look func(listbook.Book) (R, error)) (R, error) {
	return read(s, func(tx *tx) (R, error) { return look(tx.listbook()) })
}

// OpenList is [wire.OpenList].
type OpenList struct {
	Account keys.Name
	Opening wire.ListOpening
}

func (c OpenList) apply(tx *tx) (wire.List, error) {
	switch address := c.Opening.Address; {
	case !tx.book().Serves(address.Domain()):
		return wire.List{}, wire.Denied.Errorf("%s is not a domain of your server; choose an address at %s", address.Domain(), tx.domain)
	case len(tx.book().Users(address)) > 0:
		return wire.List{}, wire.Exists.Errorf("%s is a user's or a shared address; choose another name", address)
	}
	if err := tx.book().Unaliased(c.Opening.Address.Name(), c.Opening.Address.Domain(), ""); err != nil {
		return wire.List{}, err
	}
	return tx.listbook().Open(c.Account, c.Opening)
}

// Subscribe is [wire.Subscribe]. With no account, it is the gateway that asks.
type Subscribe struct {
	Account keys.Name
	wire.Subscription
}

func (c Subscribe) apply(tx *tx) (wire.Subscriber, error) {
	return tx.listbook().Subscribe(c.Account, c.Subscription)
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

//nolint:unparam // The results are those of every [Command].
func (c Relist) apply(tx *tx) (_ wire.Nothing, err error) {
	switch book := tx.listbook(); {
	case c.Entrust != nil:
		err = book.Entrust(c.Account, *c.Entrust)
	case c.Remove != nil:
		err = book.Remove(*c.Remove)
	case c.Hold != nil:
		err = book.Hold(*c.Hold, func(owner keys.Name) error { return tx.holdMail(owner, c.Hold.Item) })
	case c.Moderate != nil:
		err = book.Moderate(c.Account, *c.Moderate)
	case c.Done != nil:
		err = book.Done(*c.Done, func(owner keys.Name, copies []listbook.Copy) error { return tx.mail(owner, c.Done.TISM, copies) })
	case c.Reseal != nil:
		err = tx.reseal(*c.Reseal)
	}
	return wire.Nothing{}, err
}

// holdMail charges held mail as the internet mail that it is.
func (tx *tx) holdMail(owner keys.Name, item target.Item) error {
	id, p := item.Entry.Pointer.TISM, internetPayer(owner)
	cost := item.Weight() + tx.holdCost(id, item.TISM, p, withBody)
	if err := cmp.Or(tx.affordInternet(billFor(p, cost)), tx.needBody(id, item.TISM)); err != nil {
		return err
	}
	tx.keepHeld(owner, item)
	return nil
}

// keepHeld keeps mail that waits for a list's owner, at the owner's cost.
func (tx *tx) keepHeld(owner keys.Name, item target.Item) {
	tx.charge(internetPayer(owner), item.Weight())
	tx.hold(item.Entry.Pointer.TISM, item.TISM, internetPayer(owner), withBody)
}

// releaseHeld undoes [tx.keepHeld].
func (tx *tx) releaseHeld(owner keys.Name, item target.Item) {
	tx.charge(internetPayer(owner), -item.Weight())
	tx.release(item.Entry.Pointer.TISM, internetPayer(owner), withBody)
	tx.erased = true
}

// mail queues a list's copies of one message, at its owner's cost.
func (tx *tx) mail(owner keys.Name, t *tism.TISM, copies []listbook.Copy) error {
	id := t.ID()
	cost, homes := tx.holdCost(id, t, payer(owner), withBody), map[keys.Domain]bool{}
	for _, c := range copies {
		cost, homes[c.Mailing.To.Domain()] = cost+postingWeight+c.Entry.Weight(), true
	}
	if err := cmp.Or(tx.afford(payer(owner), cost, ordinary, "the list's owner's"), tx.mayQueue(keys.Name(copies[0].Mailing.List), homes), tx.needBody(id, t)); err != nil {
		return err
	}
	for _, c := range copies {
		tx.queueCopy(t, posting{Account: owner, Home: c.Mailing.To.Domain(), Entry: &c.Entry, Since: tx.now, Internet: true, Mailing: &c.Mailing})
	}
	return nil
}

func (tx *tx) queueCopy(t *tism.TISM, p posting) {
	p.Outcome.Entry, p.Holds = p.Entry.ID(), p.Entry.Pointer.TISM
	p.label()
	if !postings.Has(tx.Tx, p.Outcome.Entry[:]) {
		tx.charge(p.payer(), p.weight())
		tx.countBacklog(&p, 1)
		tx.hold(p.Holds, t, p.payer(), withBody)
		tx.requeue(&p, p.Home, tx.now, nil)
	}
}

// reseal does [wire.Reseal].
func (tx *tx) reseal(r wire.Resealed) error {
	old, _ := postings.Get(tx.Tx, r.Copy[:])
	if old.Entry == nil || old.Mailing == nil || !old.Internet {
		return nil
	}
	id, t := r.Item.Entry.Pointer.TISM, r.Item.TISM
	cost := postingWeight + r.Item.Entry.Weight() + tx.holdCost(id, t, old.payer(), withBody)
	if err := cmp.Or(tx.afford(old.payer(), cost, ordinary, "the list's owner's"), tx.needBody(id, t)); err != nil {
		return err
	}
	tx.queueCopy(t, posting{Account: old.Account, Home: old.Home, Entry: &r.Item.Entry, Since: old.Since, Mailing: old.Mailing})
	tx.listbook().Resealed(*old.Mailing)
	tx.settle(&old, wire.Delivered, nil, nil)
	return nil
}

// forLists is a transaction as a [listbook.Store].
type forLists struct{ tx *tx }

func (s forLists) Target(id target.ID) (*target.Charter, keys.Name) { return s.tx.board().Target(id) }

func (s forLists) Post(id target.EntryID) (*target.Item, bool) {
	e, _ := entries.Get(s.tx.Tx, id[:])
	if item := s.tx.item(e.Entry); item.TISM != nil {
		return &item, s.tx.needBody(e.Entry.Pointer.TISM, item.TISM) == nil
	}
	return nil, false
}

func (s forLists) Lists(id target.ID, message tism.ID) bool {
	return spots.Any(s.tx.Tx, messageKey(id, message))
}

func (s forLists) Marked(id target.ID, mark keys.Hash) bool {
	return marks.Has(s.tx.Tx, markKey(id, mark))
}

func (s forLists) Spend(account keys.Name, amount int64) error {
	err := s.tx.afford(payer(account), max(0, amount), ordinary, "the list's owner's")
	if err == nil {
		s.tx.charge(payer(account), amount)
	}
	return err
}

func (s forLists) Release(owner keys.Name, item target.Item) { s.tx.releaseHeld(owner, item) }

func (s forLists) Sending(list keys.Address) bool { return backlogs.Any(s.tx.Tx, kv.Word(list)) }

func (s forLists) Remind(at tism.Time, list keys.Address) { s.tx.schedule(at, tendList, kv.Key(list)) }

func (s forLists) Wake() { s.tx.changes.Lists = true }

func (a *audit) mailingLists() {
	a.tx.listbook().Audit(listbook.Auditor{
		Fault: a.fault,
		List: func(l wire.List, weight int64) {
			if a.usage[payer(l.Owner)] += weight; !a.tx.book().Serves(l.Address.Domain()) || len(a.tx.book().Users(l.Address)) > 0 {
				a.fault("the mailing list %s is at no domain of this server, or has someone's address", l.Address)
			}
		},
		Held: func(owner keys.Name, item target.Item) {
			a.usage[internetPayer(owner)] += item.Weight()
			a.holder(item.Entry.Pointer.TISM, internetPayer(owner), withBody, true)
		},
	})
}
