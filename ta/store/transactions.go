package store

import (
	"errors"
	"fmt"
	"runtime/debug"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/tables"
	"example.org/ums/tism"
)

func (s *Store) run(bolt *bbolt.Tx, f func(*tables.Tx) error) error {
	return kv.Run(bolt, nil, func(t *kv.Tx) error {
		if s.dumps.Watch(t); s.config.Copies != nil && bolt.Writable() {
			t.Record()
		}
		tx := &tables.Tx{
			Tx: t, Lists: kv.NewLists(t), Domain: s.config.Domain, Now: tism.At(s.config.Clock()),
			CacheSize: s.config.Cache, DirectorySize: s.config.Directory, Offer: s.config.Offer, Crated: s.Crated(),
		}
		err := attempt(tx, f)
		if t.Flawed() || errors.Is(t.Err(), errPanic) {
			s.flawed.Store(true)
		}
		return err
	})
}

var errPanic = errors.New("panic")

// attempt calls f. A panic, which is how bbolt reports a damaged page, dooms the
// transaction and not the server.
func attempt(tx *tables.Tx, f func(*tables.Tx) error) error {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			tx.Fail(fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack()))
		}
	}()
	return f(tx)
}

// update commits what f changes. It is for the time before the writer starts.
func (s *Store) update(f func(*tables.Tx) error) error {
	bolt, err := s.db.Begin(true)
	if err != nil {
		return err
	}
	defer bolt.Rollback() //nolint:errcheck // It fails only if it has ended already.
	var done *kv.Tx
	if err := s.run(bolt, func(tx *tables.Tx) error { done = tx.Tx; return f(tx) }); err != nil {
		return err
	}
	return s.copyThen(done, bolt.Commit)
}

// copyThen passes a transaction to the store's copies, if it has any, before it is
// committed here.
func (s *Store) copyThen(tx *kv.Tx, commit func() error) error {
	if s.config.Copies == nil {
		return commit()
	}
	return s.config.Copies.Commit(tx, commit)
}

// Read runs f on a snapshot of the store, and never waits for the writer.
func Read[R any](s *Store, f func(*tables.Tx) (R, error)) (R, error) {
	var result R
	err := s.db.View(func(bolt *bbolt.Tx) error {
		return s.run(bolt, func(tx *tables.Tx) (err error) {
			result, err = f(tx)
			return err
		})
	})
	return result, err
}
