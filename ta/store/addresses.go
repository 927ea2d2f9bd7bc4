package store

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store/addressbook"
	"example.org/ums/ta/wire"
)

func (tx *tx) book() addressbook.Book {
	isUser := func(name keys.Name) bool { return tx.account(name).exists() }
	return addressbook.Book{Tx: tx.Tx, Home: tx.domain, IsUser: isUser, ListAt: tx.listbook().At}
}

// Readdress changes the address book. It has one field set.
type Readdress struct {
	AddDomain, RemoveDomain *keys.Domain
	Share                   *wire.Shared
	Unshare                 *wire.Alias
}

func (c Readdress) apply(tx *tx) (_ wire.Nothing, err error) {
	switch book := tx.book(); {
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

// Consult looks something up in the address book.
func Consult[R any](s *Store, look func(addressbook.Book) R) (R, error) {
	return read(s, func(tx *tx) (R, error) { return look(tx.book()), nil })
}

// Residents returns the users behind an address, with the errors of [wire.Resolve].
// A member who has not joined has no inbox yet, and is left out.
func (s *Store) Residents(address keys.Address) ([]wire.Resident, error) {
	return read(s, func(tx *tx) ([]wire.Resident, error) {
		var found []wire.Resident
		names := tx.book().Users(address)
		for _, name := range names {
			if a := tx.account(name); a.joined() {
				found = append(found, wire.Resident{Name: name, Inbox: a.Inbox, Room: tx.strangersRoom(a), Moved: a.Moved != ""})
			}
		}
		switch {
		case !tx.book().Serves(address.Domain()):
			return nil, wire.Denied.Errorf("%s is not a domain of this server", address.Domain())
		case len(names) > 0, address.Name() == wire.Postmaster:
			return found, nil
		}
		return nil, wire.NotFound.Errorf("there is no address %s; check the spelling", address)
	})
}
