package users

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/addressbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

// Readdress changes the address book. It has one field set.
type Readdress struct {
	AddDomain, RemoveDomain *keys.Domain
	Share                   *wire.Shared
	Unshare                 *wire.Alias
}

// Apply implements [store.Command].
func (c Readdress) Apply(tx *tables.Tx) (_ wire.Nothing, err error) {
	switch book := tx.AddressBook(); {
	case c.AddDomain != nil:
		err = book.AddDomain(*c.AddDomain)
	case c.RemoveDomain != nil:
		err = book.RemoveDomain(*c.RemoveDomain)
	case c.Share != nil:
		err = book.Share(*c.Share)
	case c.Unshare != nil:
		err = book.Unshare(*c.Unshare)
	}
	return wire.Nothing{}, err
}

// ConsultAddresses looks something up in the address book.
func ConsultAddresses[R any](s *store.Store, look func(addressbook.Book) R) (R, error) {
	return store.Read(s, func(tx *tables.Tx) (R, error) { return look(tx.AddressBook()), nil })
}

// Residents returns the users behind an address, with the errors of [wire.Resolve].
// A member who has not joined has no inbox yet, and is left out.
func Residents(s *store.Store, address keys.Address) ([]wire.Resident, error) {
	return store.Read(s, func(tx *tables.Tx) ([]wire.Resident, error) {
		var found []wire.Resident
		names := tx.AddressBook().Users(address)
		for _, name := range names {
			if a := tx.Account(name); a.Joined() {
				found = append(found, wire.Resident{Name: name, Inbox: a.Inbox, Room: tx.StrangersRoom(a), Moved: a.Moved != ""})
			}
		}
		switch {
		case !tx.AddressBook().Serves(address.Domain()):
			return nil, wire.Denied.Errorf("%s is not a domain of this server", address.Domain())
		case len(names) > 0, address.Name() == wire.Postmaster:
			return found, nil
		}
		return nil, wire.NotFound.Errorf("there is no address %s; check the spelling", address)
	})
}
