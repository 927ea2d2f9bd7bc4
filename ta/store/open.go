package store

import (
	"example.org/ums/keys"
	"example.org/ums/ta/store/openings"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func (tx *tx) board() openings.Board {
	return openings.Board{Tx: tx.Tx, Now: tx.now, Target: func(id target.ID) (*target.Charter, keys.Name) {
		if t, ok := targets.Get(tx.Tx, id[:]); ok {
			return &t.Charter, t.Owner
		}
		return nil, ""
	}, Amended: func(id target.ID) tism.Time {
		t, _ := targets.Get(tx.Tx, id[:])
		return t.Amended
	}, Touched: func(name string) { tx.changes.Names = append(tx.changes.Names, name) }}
}

func (a *audit) openings() { a.tx.board().Audit(a.fault) }

// Publish keeps the invite of an account's open target, under a name.
type Publish struct {
	Account keys.Name
	Opening wire.Opening
}

//nolint:unparam // The results are those of every [Command].
func (c Publish) apply(tx *tx) (_ wire.Nothing, err error) {
	if err := tx.unaliased(c.Opening.Name, c.Account); err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, tx.board().Publish(c.Account, c.Opening)
}

// Published returns the invite under a name, to a caller who is of an audience.
func (s *Store) Published(name string, caller target.Audience) (target.Invite, error) {
	return read(s, func(tx *tx) (target.Invite, error) {
		if invite, ok := tx.board().Find(name, caller); ok {
			return invite, nil
		}
		return target.Invite{}, wire.NotFound.Errorf("%s has no target called %q that is open to you", tx.domain, name)
	})
}

// PublicNotice returns that of the public target with a name, or nil.
func (s *Store) PublicNotice(name string) (*openings.Notice, error) {
	return read(s, func(tx *tx) (*openings.Notice, error) { return tx.board().Notice(name), nil })
}

// OpenNames returns a page of the names that are published, after one.
func (s *Store) OpenNames(after string) ([]string, error) {
	return read(s, func(tx *tx) ([]string, error) { return tx.board().Names(after), nil })
}
