package store

import (
	"cmp"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// How long a join link is good for.
const (
	accountTicketLife = 7 * 24 * time.Hour
	deviceTicketLife  = 24 * time.Hour
)

// page bounds the rows in one answer to the operator.
const page = 200

type account struct {
	Name  keys.Name `cbor:"1,keyasint"`
	Quota int64     `cbor:"2,keyasint"`
	// Ticket is the one link by which the first device may join.
	Ticket keys.Hash `cbor:"3,keyasint"`
	// Revocations counts those that have voided its join links.
	Revocations int       `cbor:"4,keyasint,omitempty"`
	Created     tism.Time `cbor:"5,keyasint"`
	// Inbox is the target on its card, which is slow to decode.
	Inbox target.ID `cbor:"6,keyasint,omitzero"`
	// Moved is where it has gone, if it has. Moves counts all that it has made.
	Moved keys.Address `cbor:"7,keyasint,omitempty"`
	Moves int          `cbor:"8,keyasint,omitempty"`
	// Disabled is since when it is. Removal is set while it is being removed.
	Disabled tism.Time `cbor:"9,keyasint,omitempty"`
	Removal  *removal  `cbor:"10,keyasint,omitempty"`
}

func (a account) joined() bool { return a.Inbox != target.ID{} }

// account returns the zero one for a name that has none.
func (tx *tx) account(name keys.Name) account {
	a, _ := accounts.Get(tx.Tx, kv.Word(name))
	return a
}

// exists reports whether it is an account that is not being removed.
func (a account) exists() bool { return a.Name != "" && a.Removal == nil }

// user returns the account that the operator names.
func (tx *tx) user(name keys.Name) (account, error) {
	a := tx.account(name)
	if !a.exists() {
		return a, noUser(name)
	}
	return a, nil
}

func noUser(name keys.Name) error {
	return wire.NotFound.Errorf("there is no user %.64s; `umsd user ls` lists them", name)
}

// vacant returns an error if a name is in use, other than by an account that
// has yet to join.
func (tx *tx) vacant(name keys.Name) error {
	switch a := tx.account(name); {
	case a.Removal != nil:
		return wire.Exists.Errorf("%s is still being removed; `umsd user rm %s` says what that waits for", name.At(tx.domain), name)
	case a.Disabled != 0:
		return wire.Exists.Errorf("%s is disabled; `umsd user enable %s` lets them in again, and `umsd user rm %[2]s` frees the name", name.At(tx.domain), name)
	case a.Moved != "":
		return wire.Exists.Errorf("%s has moved to %s, and the name stays theirs; `umsd user add %s --returning` lets them move back", name.At(tx.domain), a.Moved, name)
	case vaults.Has(tx.Tx, kv.Word(name)):
		return wire.Exists.Errorf("%s is a hosted account already; `umsd user password %s` gives it a new password", name.At(tx.domain), name)
	case cards.Has(tx.Tx, kv.Word(name)):
		return wire.Exists.Errorf("%s has joined already; they add a device with `ums device add`, or with `ums recover` and their phrase", name.At(tx.domain))
	}
	return tx.book().Vacant(name)
}

// AddAccount makes an account, to be joined by whoever shows the token.
// An account that nobody has joined yet gets a new token in place of its old.
type AddAccount struct {
	Name      keys.Name
	Quota     int64
	TokenHash keys.Hash
	// Returning makes a token for an account that has moved away, good only for its moving back.
	Returning bool
}

func (c AddAccount) apply(tx *tx) (wire.Nothing, error) {
	a := tx.account(c.Name)
	if c.Returning && a.Moved == "" {
		return wire.Nothing{}, wire.NotFound.Errorf("%s has not moved away from here; leave out --returning", c.Name.At(tx.domain))
	} else if err := tx.vacant(c.Name); err != nil && !c.Returning {
		return wire.Nothing{}, err
	}
	tx.dropTicket(a.Ticket)
	a.Name, a.Quota, a.Ticket, a.Created = c.Name, c.Quota, c.TokenHash, cmp.Or(a.Created, tx.now)
	accounts.Put(tx.Tx, kv.Word(c.Name), a)
	tx.addTicket(c.TokenHash, ticket{Account: c.Name, Expires: tx.now.Add(accountTicketLife)})
	return wire.Nothing{}, nil
}

// SetQuota changes what an account may store.
type SetQuota struct {
	Name  keys.Name
	Quota int64
}

func (c SetQuota) apply(tx *tx) (wire.Account, error) {
	a, err := tx.user(c.Name)
	if err != nil {
		return wire.Account{}, err
	}
	a.Quota = c.Quota
	accounts.Put(tx.Tx, kv.Word(c.Name), a)
	return tx.describe(a), nil
}

// found gives an account its card and its first targets.
func (tx *tx) found(name keys.Name, f *wire.Founding) error {
	for role, charter := range []*target.Charter{plainRole: &f.Own, inboxRole: &f.Inbox, stateRole: &f.State} {
		if err := tx.create(name, charter, targetRole(role)); err != nil {
			return err
		}
	}
	cards.Put(tx.Tx, kv.Word(name), f.Card)
	a := tx.account(name)
	a.Inbox = f.Inbox.ID()
	accounts.Put(tx.Tx, kv.Word(name), a)
	tx.book().Join(name, a.Created)
	return nil
}

// Card returns the card of a user who has joined.
func (s *Store) Card(name keys.Name) (target.Card, error) {
	return read(s, func(tx *tx) (target.Card, error) { return tx.card(name) })
}

func (tx *tx) card(name keys.Name) (target.Card, error) {
	card, ok := cards.Get(tx.Tx, kv.Word(name))
	switch {
	case ok:
		return card, nil
	case tx.account(name).exists():
		return card, wire.Unavailable.Errorf("%s has an account and has not joined it yet", name.At(tx.domain))
	}
	return card, wire.NotFound.Errorf("there is no user %s at %s; check the spelling of %s", name, tx.domain, name.At(tx.domain))
}

// Account describes one account.
func (s *Store) Account(name keys.Name) (wire.Account, error) {
	return read(s, func(tx *tx) (wire.Account, error) {
		return tx.describe(tx.account(name)), nil
	})
}

// Accounts describes a page of the accounts whose names come after a name.
func (s *Store) Accounts(after keys.Name) ([]wire.Account, error) {
	return read(s, func(tx *tx) ([]wire.Account, error) {
		const deviceWeight = 160
		var found []wire.Account
		for _, a := range accounts.Scan(tx.Tx, kv.Range{After: kv.Word(after), Limit: page}) {
			found = append(found, tx.describe(a))
		}
		return wire.Fit(found, func(a wire.Account) int64 { return int64(len(a.Devices)+1) * deviceWeight }), nil
	})
}

func (tx *tx) describe(a account) wire.Account {
	described := wire.Account{Name: a.Name, Quota: a.Quota, Used: tx.accountUsed(a.Name), Hosted: vaults.Has(tx.Tx, kv.Word(a.Name))}
	described.Moved, described.Arriving = a.Moved, tx.awaited(a.Name)
	described.Disabled, described.Removing = a.Disabled, a.Removal != nil
	for _, device := range tx.devicesOf(a.Name) {
		described.Devices = append(described.Devices, device.Device)
	}
	return described
}
