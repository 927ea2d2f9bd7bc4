package users

import (
	"cmp"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// How long a join link is good for.
const (
	AccountTicketLife = 7 * 24 * time.Hour
	DeviceTicketLife  = 24 * time.Hour
)

// vacant returns an error if a name is in use, other than by an account that
// has yet to join.
func vacant(tx *tables.Tx, name keys.Name) error {
	switch a := tx.Account(name); {
	case a.Removal != nil:
		return wire.Exists.Errorf("%s is still being removed; `umsd user rm %s` says what that waits for", name.At(tx.Domain), name)
	case a.Disabled != 0:
		return wire.Exists.Errorf("%s is disabled; `umsd user enable %s` lets them in again, and `umsd user rm %[2]s` frees the name", name.At(tx.Domain), name)
	case a.Moved != "":
		return wire.Exists.Errorf("%s has moved to %s, and the name stays theirs; `umsd user add %s --returning` lets them move back", name.At(tx.Domain), a.Moved, name)
	case tables.Vaults.Has(tx.Tx, kv.Word(name)):
		return wire.Exists.Errorf("%s is a hosted account already; `umsd user password %s` gives it a new password", name.At(tx.Domain), name)
	case tables.Cards.Has(tx.Tx, kv.Word(name)):
		return wire.Exists.Errorf("%s has joined already; they add a device with `ums device add`, or with `ums recover` and their phrase", name.At(tx.Domain))
	}
	return tx.AddressBook().Vacant(name)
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

// Apply implements [store.Command].
func (c AddAccount) Apply(tx *tables.Tx) (wire.Nothing, error) {
	a := tx.Account(c.Name)
	if c.Returning && a.Moved == "" {
		return wire.Nothing{}, wire.NotFound.Errorf("%s has not moved away from here; leave out --returning", c.Name.At(tx.Domain))
	} else if err := vacant(tx, c.Name); err != nil && !c.Returning {
		return wire.Nothing{}, err
	}
	tx.DropTicket(a.Ticket)
	a.Name, a.Quota, a.Ticket, a.Created = c.Name, c.Quota, c.TokenHash, cmp.Or(a.Created, tx.Now)
	tables.Accounts.Put(tx.Tx, kv.Word(c.Name), a)
	addTicket(tx, c.TokenHash, tables.Ticket{Account: c.Name, Expires: tx.Now.Add(AccountTicketLife)})
	return wire.Nothing{}, nil
}

// SetQuota changes what an account may store.
type SetQuota struct {
	Name  keys.Name
	Quota int64
}

// Apply implements [store.Command].
func (c SetQuota) Apply(tx *tables.Tx) (wire.Account, error) {
	a, err := tx.User(c.Name)
	if err != nil {
		return wire.Account{}, err
	}
	a.Quota = c.Quota
	tables.Accounts.Put(tx.Tx, kv.Word(c.Name), a)
	return tx.Describe(a), nil
}

// found gives an account its card and its first targets.
func found(tx *tables.Tx, name keys.Name, f *wire.Founding) error {
	for role, charter := range []*target.Charter{tables.PlainRole: &f.Own, tables.InboxRole: &f.Inbox, tables.StateRole: &f.State} {
		if err := tx.Create(name, charter, tables.TargetRole(role)); err != nil {
			return err
		}
	}
	tables.Cards.Put(tx.Tx, kv.Word(name), f.Card)
	a := tx.Account(name)
	a.Inbox = f.Inbox.ID()
	tables.Accounts.Put(tx.Tx, kv.Word(name), a)
	tx.AddressBook().Join(name, a.Created)
	return nil
}

// Account describes one account.
func Account(s *store.Store, name keys.Name) (wire.Account, error) {
	return store.Read(s, func(tx *tables.Tx) (wire.Account, error) {
		return tx.Describe(tx.Account(name)), nil
	})
}

// Accounts describes a page of the accounts whose names come after a name.
func Accounts(s *store.Store, after keys.Name) ([]wire.Account, error) {
	return store.Read(s, func(tx *tables.Tx) ([]wire.Account, error) {
		const deviceWeight = 160
		var found []wire.Account
		for _, a := range tables.Accounts.Scan(tx.Tx, kv.Range{After: kv.Word(after), Limit: tables.PageRows}) {
			found = append(found, tx.Describe(a))
		}
		return wire.Fit(found, func(a wire.Account) int64 { return int64(len(a.Devices)+1) * deviceWeight }), nil
	})
}
