package public

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/openings"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Publish keeps the invite of an account's open target, under a name.
type Publish struct {
	Account keys.Name
	Opening wire.Opening
}

// Apply implements [store.Command].
func (c Publish) Apply(tx *tables.Tx) (_ wire.Nothing, err error) {
	if err := tx.Unaliased(c.Opening.Name, c.Account); err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, tx.Board().Publish(c.Account, c.Opening)
}

// Published returns the invite under a name, to a caller who is of an audience.
func Published(s *store.Store, name string, caller target.Audience) (target.Invite, error) {
	return store.Read(s, func(tx *tables.Tx) (target.Invite, error) {
		if invite, ok := tx.Board().Find(name, caller); ok {
			return invite, nil
		}
		return target.Invite{}, wire.NotFound.Errorf("%s has no target called %q that is open to you", tx.Domain, name)
	})
}

// Notice returns that of the public target with a name, or nil.
func Notice(s *store.Store, name string) (*openings.Notice, error) {
	return store.Read(s, func(tx *tables.Tx) (*openings.Notice, error) { return tx.Board().Notice(name), nil })
}

// OpenNames returns a page of the names that are published, after one.
func OpenNames(s *store.Store, after string) ([]string, error) {
	return store.Read(s, func(tx *tables.Tx) ([]string, error) { return tx.Board().Names(after), nil })
}
