package store

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Stage is how far an account has come in moving here.
type Stage uint8

// The stages.
const (
	// Copying lasts until this agent has all that the account had when it departed.
	Copying Stage = iota
	// Opened accounts are in use here, and the old agent has yet to be told.
	Opened
	// Trailing ones may have posts in the old agent's queue.
	Trailing
	// Abandoned ones are not coming after all.
	Abandoned
)

// Newcomer is an account that is moving here.
type Newcomer struct {
	Notice target.MoveNotice `cbor:"1,keyasint"`
	Stage  Stage             `cbor:"2,keyasint,omitempty"`
	// Outcomes is how far the old agent's have been taken, the first of them after Since.
	Outcomes uint64      `cbor:"3,keyasint,omitempty"`
	Since    wire.Cursor `cbor:"4,keyasint,omitzero"`
}

// Name returns the one that it has here.
func (n Newcomer) Name() keys.Name { return n.Notice.To.Address.Name() }

// Newcomers returns all of them.
func (s *Store) Newcomers() ([]Newcomer, error) {
	return read(s, func(tx *tx) ([]Newcomer, error) { return newcomers.Values(tx.Tx, everything), nil })
}

// Newcomer returns the one with a name, or [wire.NotFound].
func (s *Store) Newcomer(name keys.Name) (Newcomer, error) {
	return read(s, func(tx *tx) (Newcomer, error) {
		n, ok := newcomers.Get(tx.Tx, kv.Word(name))
		if !ok {
			return n, wire.NotFound.Errorf("no account is moving to %s", name.At(tx.domain))
		}
		return n, nil
	})
}

// awaited reports whether a name is kept for a newcomer that is not in use yet.
func (tx *tx) awaited(name keys.Name) bool {
	n, ok := newcomers.Get(tx.Tx, kv.Word(name))
	return ok && (n.Stage == Copying || n.Stage == Abandoned)
}

// newcomer returns one for which work was begun, unless another request has replaced it.
func (tx *tx) newcomer(began Newcomer) (Newcomer, error) {
	n, _ := newcomers.Get(tx.Tx, kv.Word(began.Name()))
	if n.Notice != began.Notice || n.Stage != began.Stage {
		return n, wire.Unavailable.Errorf("the move was begun again")
	}
	return n, nil
}

// Expect is [wire.Arrive], for a notice whose wish has been verified.
type Expect wire.ArrivalRequest

func (c Expect) apply(tx *tx) (wire.Reception, error) {
	name := c.Notice.To.Address.Name()
	a := tx.account(name)
	if err := c.check(tx, a); err != nil {
		return wire.Reception{}, err
	}
	if n, _ := newcomers.Get(tx.Tx, kv.Word(name)); c.Trial == nil && (n.Notice != c.Notice || n.Stage != Copying) {
		newcomers.Put(tx.Tx, kv.Word(name), Newcomer{Notice: c.Notice})
	}
	return wire.Reception{Quota: a.Quota, Used: tx.accountUsed(name)}, nil
}

func (c Expect) check(tx *tx, a account) error {
	to, hash := c.Notice.To.Address, c.Token.Hash()
	t, linked := tickets.Get(tx.Tx, hash[:])
	n, _ := newcomers.Get(tx.Tx, kv.Word(a.Name))
	card, had := cards.Get(tx.Tx, kv.Word(a.Name))
	d, _ := departures.Get(tx.Tx, kv.Word(a.Name))
	switch awaited := tx.awaited(a.Name); {
	case a.Ticket != hash || !awaited && (!linked || t.Expires.Passed(tx.now)):
		return wire.Expired.Errorf("this join link has expired, has been used or was replaced; ask for a new one")
	case a.Disabled != 0:
		return wire.Disabled()
	case had && (a.Moved == "" || card.Identity.Root != c.Notice.Identity.Root),
		awaited && (n.Notice.Identity.Root != c.Notice.Identity.Root || n.Notice.From.Address != c.Notice.From.Address):
		return wire.Exists.Errorf("%s is someone else's; ask for a link with another name", to)
	case had && !d.Relinquished, awaited && n.Stage == Abandoned:
		return wire.Early.Errorf("%s is still clearing up after an earlier move; try again in a minute", tx.domain)
	case c.Trial == nil:
		return nil
	case c.Trial.Size > a.Quota:
		return tooSmall(to, a.Quota, c.Trial.Size)
	case c.Trial.Size-tx.accountUsed(a.Name) > tx.spare:
		return diskFull(tx.domain)
	}
	for _, name := range c.Trial.Names {
		if tx.board().Taken(name, a.Name) {
			return wire.Exists.Errorf("%s has an open target called %q already, so yours could not keep its name; close yours first", tx.domain, name)
		}
	}
	return nil
}

// Receive puts a newcomer's account in use, with what its old agent has said of it since
// it departed. That has been verified.
type Receive struct {
	Newcomer
	wire.Estate
}

//nolint:unparam // The results are those of every [Command].
func (c Receive) apply(tx *tx) (wire.Nothing, error) {
	n, err := tx.newcomer(c.Newcomer)
	if err != nil {
		return wire.Nothing{}, err
	}
	name := n.Name()
	if t, err := tx.target(c.Card.Inbox.Invite.Target); err != nil || t.Owner != name {
		return wire.Nothing{}, wire.Unavailable.Errorf("the inbox has not come")
	}
	for _, stale := range tx.devicesOf(name) {
		tx.dropDevice(stale)
	}
	for _, d := range c.Devices {
		// After a move back to another name, the key is known under the first.
		known, ok := devices.Get(tx.Tx, d.Key[:])
		if left, _ := cards.Get(tx.Tx, kv.Word(known.Account)); ok && (known.Moved == "" || left.Identity.Root != c.Card.Identity.Root) {
			continue
		} else if ok {
			tx.dropDevice(known)
		}
		tx.putDevice(Device{Device: d, Account: name})
	}
	a := tx.account(name)
	tx.dropTicket(a.Ticket)
	a.Ticket, a.Inbox, a.Moved, a.Moves = keys.Hash{}, c.Card.Inbox.Invite.Target, "", len(c.Moves)
	accounts.Put(tx.Tx, kv.Word(name), a)
	cards.Put(tx.Tx, kv.Word(name), *c.Card)
	tx.book().Join(name, a.Created)
	itineraries.Put(tx.Tx, kv.Word(name), itinerary{c.Moves, n.Since})
	departures.Delete(tx.Tx, kv.Word(name))
	tx.notes().Adopt(name, c.Offers)
	n.Stage = Opened
	newcomers.Put(tx.Tx, kv.Word(name), n)
	return wire.Nothing{}, nil
}

func (tx *tx) dropDevice(d Device) {
	devices.Delete(tx.Tx, d.Key[:])
	deviceKeys.Delete(tx.Tx, kv.Join(kv.Word(d.Account), d.Key[:]))
}

// Advance takes a newcomer to a later stage. It abandons only one that has not departed.
type Advance struct {
	Newcomer
	To Stage
}

//nolint:unparam // The results are those of every [Command].
func (c Advance) apply(tx *tx) (wire.Nothing, error) {
	n, err := tx.newcomer(c.Newcomer)
	if err == nil {
		n.Stage = c.To
		newcomers.Put(tx.Tx, kv.Word(n.Name()), n)
	}
	return wire.Nothing{}, err
}

// GiveBack takes the next target after one out of an abandoned account. Its result is
// that target, and zero once the name is free again.
type GiveBack struct {
	Newcomer
	After target.ID
}

func (c GiveBack) apply(tx *tx) (target.ID, error) {
	if _, err := tx.newcomer(c.Newcomer); err != nil {
		return target.ID{}, err
	} else if tx.disownNext(c.Name(), &c.After, func(t *Target) bool { return t.Awaited }) {
		return c.After, nil
	}
	newcomers.Delete(tx.Tx, kv.Word(c.Name()))
	return target.ID{}, nil
}
