package moves

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Newcomers returns all of them.
func Newcomers(s *store.Store) ([]tables.Newcomer, error) {
	return store.Read(s, func(tx *tables.Tx) ([]tables.Newcomer, error) {
		return tables.Newcomers.Values(tx.Tx, tables.Everything), nil
	})
}

// NewcomerNamed returns the one with a name, or [wire.NotFound].
func NewcomerNamed(s *store.Store, name keys.Name) (tables.Newcomer, error) {
	return store.Read(s, func(tx *tables.Tx) (tables.Newcomer, error) {
		n, ok := tables.Newcomers.Get(tx.Tx, kv.Word(name))
		if !ok {
			return n, wire.NotFound.Errorf("no account is moving to %s", name.At(tx.Domain))
		}
		return n, nil
	})
}

// newcomer returns one for which work was begun, unless another request has replaced it.
func newcomer(tx *tables.Tx, began tables.Newcomer) (tables.Newcomer, error) {
	n, _ := tables.Newcomers.Get(tx.Tx, kv.Word(began.Name()))
	if n.Notice != began.Notice || n.Stage != began.Stage {
		return n, wire.Unavailable.Errorf("the move was begun again")
	}
	return n, nil
}

// Expect is [wire.Arrive], for a notice whose wish has been verified.
type Expect wire.ArrivalRequest

// Apply implements [store.Command].
func (c Expect) Apply(tx *tables.Tx) (wire.Reception, error) {
	name := c.Notice.To.Address.Name()
	a := tx.Account(name)
	if err := c.check(tx, a); err != nil {
		return wire.Reception{}, err
	}
	if n, _ := tables.Newcomers.Get(tx.Tx, kv.Word(name)); c.Trial == nil && (n.Notice != c.Notice || n.Stage != tables.Copying) {
		tables.Newcomers.Put(tx.Tx, kv.Word(name), tables.Newcomer{Notice: c.Notice})
	}
	return wire.Reception{Quota: a.Quota, Used: tx.AccountUsed(name)}, nil
}

func (c Expect) check(tx *tables.Tx, a tables.Account) error {
	to, hash := c.Notice.To.Address, c.Token.Hash()
	t, linked := tables.Tickets.Get(tx.Tx, hash[:])
	n, _ := tables.Newcomers.Get(tx.Tx, kv.Word(a.Name))
	card, had := tables.Cards.Get(tx.Tx, kv.Word(a.Name))
	d, _ := tables.Departures.Get(tx.Tx, kv.Word(a.Name))
	switch awaited := tx.Awaited(a.Name); {
	case a.Ticket != hash || !awaited && (!linked || t.Expires.Passed(tx.Now)):
		return wire.Expired.Errorf("this join link has expired, has been used or was replaced; ask for a new one")
	case a.Disabled != 0:
		return wire.Disabled()
	case had && (a.Moved == "" || card.Identity.Root != c.Notice.Identity.Root),
		awaited && (n.Notice.Identity.Root != c.Notice.Identity.Root || n.Notice.From.Address != c.Notice.From.Address):
		return wire.Exists.Errorf("%s is someone else's; ask for a link with another name", to)
	case had && !d.Relinquished, awaited && n.Stage == tables.Abandoned:
		return wire.Early.Errorf("%s is still clearing up after an earlier move; try again in a minute", tx.Domain)
	case c.Trial == nil:
		return nil
	case c.Trial.Size > a.Quota:
		return tooSmall(to, a.Quota, c.Trial.Size)
	case c.Trial.Size-tx.AccountUsed(a.Name) > tx.Spare:
		return tables.DiskFull(tx.Domain)
	}
	for _, name := range c.Trial.Names {
		if tx.Board().Taken(name, a.Name) {
			return wire.Exists.Errorf("%s has an open target called %q already, so yours could not keep its name; close yours first", tx.Domain, name)
		}
	}
	return nil
}

// Receive puts a newcomer's account in use, with what its old agent has said of it since
// it departed. That has been verified.
type Receive struct {
	tables.Newcomer
	wire.Estate
}

// Apply implements [store.Command].
func (c Receive) Apply(tx *tables.Tx) (wire.Nothing, error) {
	n, err := newcomer(tx, c.Newcomer)
	if err != nil {
		return wire.Nothing{}, err
	}
	name := n.Name()
	if t, err := tx.Target(c.Card.Inbox.Invite.Target); err != nil || t.Owner != name {
		return wire.Nothing{}, wire.Unavailable.Errorf("the inbox has not come")
	}
	for _, stale := range tx.DevicesOf(name) {
		tx.DropDevice(stale)
	}
	for _, d := range c.Devices {
		// After a move back to another name, the key is known under the first.
		known, ok := tables.Devices.Get(tx.Tx, d.Key[:])
		if left, _ := tables.Cards.Get(tx.Tx, kv.Word(known.Account)); ok && (known.Moved == "" || left.Identity.Root != c.Card.Identity.Root) {
			continue
		} else if ok {
			tx.DropDevice(known)
		}
		tx.PutDevice(tables.Device{Device: d, Account: name})
	}
	a := tx.Account(name)
	tx.DropTicket(a.Ticket)
	a.Ticket, a.Inbox, a.Moved, a.Moves = keys.Hash{}, c.Card.Inbox.Invite.Target, "", len(c.Moves)
	tables.Accounts.Put(tx.Tx, kv.Word(name), a)
	tables.Cards.Put(tx.Tx, kv.Word(name), *c.Card)
	tx.AddressBook().Join(name, a.Created)
	tables.Itineraries.Put(tx.Tx, kv.Word(name), tables.Itinerary{Moves: c.Moves, Since: n.Since})
	tables.Departures.Delete(tx.Tx, kv.Word(name))
	tx.Notes().Adopt(name, c.Offers)
	n.Stage = tables.Opened
	tables.Newcomers.Put(tx.Tx, kv.Word(name), n)
	return wire.Nothing{}, nil
}

// Advance takes a newcomer to a later stage. It abandons only one that has not departed.
type Advance struct {
	tables.Newcomer
	To tables.Stage
}

// Apply implements [store.Command].
func (c Advance) Apply(tx *tables.Tx) (wire.Nothing, error) {
	n, err := newcomer(tx, c.Newcomer)
	if err == nil {
		n.Stage = c.To
		tables.Newcomers.Put(tx.Tx, kv.Word(n.Name()), n)
	}
	return wire.Nothing{}, err
}

// GiveBack takes the next target after one out of an abandoned account. Its result is
// that target, and zero once the name is free again.
type GiveBack struct {
	tables.Newcomer
	After target.ID
}

// Apply implements [store.Command].
func (c GiveBack) Apply(tx *tables.Tx) (target.ID, error) {
	if _, err := newcomer(tx, c.Newcomer); err != nil {
		return target.ID{}, err
	} else if disownNext(tx, c.Name(), &c.After, func(t *tables.Target) bool { return t.Awaited }) {
		return c.After, nil
	}
	tables.Newcomers.Delete(tx.Tx, kv.Word(c.Name()))
	return target.ID{}, nil
}
