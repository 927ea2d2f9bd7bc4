package store

import (
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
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
	Revocations int `cbor:"4,keyasint,omitempty"`
}

// AddAccount makes an account, to be joined by whoever shows the token.
// An account that nobody has joined yet gets a new token in place of its old.
type AddAccount struct {
	Name      keys.Name
	Quota     int64
	TokenHash keys.Hash
}

func (c AddAccount) apply(tx *tx) (wire.Nothing, error) {
	key := kv.Word(c.Name)
	if cards.Has(tx.Tx, key) {
		return wire.Nothing{}, wire.Exists.Errorf("%s has joined already; they add a device with `ums device add`, or with `ums recover` and their phrase", c.Name.At(tx.domain))
	}
	if old, ok := accounts.Get(tx.Tx, key); ok {
		tx.dropTicket(old.Ticket)
	}
	accounts.Put(tx.Tx, key, account{Name: c.Name, Quota: c.Quota, Ticket: c.TokenHash})
	tx.addTicket(c.TokenHash, ticket{Account: c.Name, Expires: tx.now.Add(accountTicketLife)})
	return wire.Nothing{}, nil
}

// SetQuota changes what an account may store.
type SetQuota struct {
	Name  keys.Name
	Quota int64
}

func (c SetQuota) apply(tx *tx) (wire.Account, error) {
	a, ok := accounts.Get(tx.Tx, kv.Word(c.Name))
	if !ok {
		return wire.Account{}, wire.NotFound.Errorf("there is no user %s; `umsd user ls` lists them", c.Name)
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
	case accounts.Has(tx.Tx, kv.Word(name)):
		return card, wire.Unavailable.Errorf("%s has an account and has not joined it yet", name.At(tx.domain))
	}
	return card, wire.NotFound.Errorf("there is no user %s at %s; check the spelling of %s", name, tx.domain, name.At(tx.domain))
}

// Account describes one account.
func (s *Store) Account(name keys.Name) (wire.Account, error) {
	return read(s, func(tx *tx) (wire.Account, error) {
		a, _ := accounts.Get(tx.Tx, kv.Word(name))
		return tx.describe(a), nil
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
	described := wire.Account{Name: a.Name, Quota: a.Quota, Used: tx.accountUsed(a.Name)}
	for _, device := range tx.devicesOf(a.Name) {
		described.Devices = append(described.Devices, device.Device)
	}
	return described
}
