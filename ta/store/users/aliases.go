package users

import (
	"cmp"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/listbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
)

// SetAlias takes a verified version of an alias from one of its owner's devices.
type SetAlias struct {
	Device tables.Device
	Alias  alias.Alias
}

// Apply implements [store.Command].
func (c SetAlias) Apply(tx *tables.Tx) (wire.Nothing, error) {
	account, address := c.Device.Account, c.Alias.Address
	// The device may have been revoked, or its keys replaced, since it asked.
	device, _ := tables.Devices.Get(tx.Tx, c.Device.Key[:])
	if err := cmp.Or(tx.Resident(account), device.Standing()); err != nil {
		return wire.Nothing{}, err
	}
	card, _ := tables.Cards.Get(tx.Tx, kv.Word(account))
	switch here := address.Domain() == tx.Domain; {
	case card.Identity != c.Alias.Owner:
		return wire.Nothing{}, wire.Denied.Errorf("the alias is not signed with the present keys of %s", account.At(tx.Domain))
	case here && listbook.Reserved(address.Name()):
		return wire.Nothing{}, wire.Denied.Errorf("%s speaks for the whole domain, so only the operator can give it out, with `umsd address add`", address)
	case here && !c.Alias.Removed() && tx.Board().Taken(string(address.Name()), account):
		return wire.Nothing{}, wire.Exists.Errorf("a colleague has an open target called %q; choose another name", address.Name())
	}
	return wire.Nothing{}, tx.AddressBook().SetAlias(account, c.Alias)
}

// ReviseAlias replaces a version of an alias by a verified later one, or else drops it. It
// does nothing once that version has gone.
type ReviseAlias struct {
	Old  alias.Alias
	Next *alias.Alias
}

// Apply implements [store.Command].
func (c ReviseAlias) Apply(tx *tables.Tx) (wire.Nothing, error) {
	book := tx.AddressBook()
	switch held, _ := book.Alias(c.Old.Address); {
	case held.Alias.Signature != c.Old.Signature:
	case c.Next != nil:
		return wire.Nothing{}, book.SetAlias(held.Account, *c.Next)
	default:
		book.DropAlias(c.Old.Address)
	}
	return wire.Nothing{}, nil
}
