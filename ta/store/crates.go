package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// ArrivalsIn returns where a store with [Config.Crates] has its bodies until they are
// whole. Nothing there outlasts the store, or is ever served.
func ArrivalsIn(dir string) bodies.Dir { return bodies.Dir(filepath.Join(dir, bodiesDir, "arriving")) }

func (s *Store) dropArrivals() error {
	if !s.Crated() {
		return nil
	}
	return os.RemoveAll(string(s.Bodies))
}

// Crated reports whether whole bodies are in [Config.Crates], and not in files here.
func (s *Store) Crated() bool { return s.config.Crates != nil }

// HangUp ends all waiting for [Config.Crates], now and later. Close does it too.
func (s *Store) HangUp() { s.hangUp() }

// ErrUnreached marks a failure to reach [Config.Crates], which says nothing of a body.
var ErrUnreached = errors.New("the crates are out of reach")

func (s *Store) unreached(cause error) error {
	return unreachedError{wire.Unavailable.Errorf("%s cannot reach the nodes that keep this message's body (%v); try again later", s.config.Domain, cause)}
}

type unreachedError struct{ refusal error }

func (u unreachedError) Error() string   { return u.refusal.Error() }
func (u unreachedError) Unwrap() []error { return []error{u.refusal, ErrUnreached} }

// crateOf gives [fs.ErrNotExist] for a body that is not whole.
func (s *Store) crateOf(id tism.ID) (bodies.Crate, error) {
	return Read(s, func(tx *tables.Tx) (bodies.Crate, error) {
		row, ok := tables.Whole.Get(tx.Tx, id[:])
		if !ok {
			return bodies.Crate{}, fs.ErrNotExist
		}
		return bodies.Crate{Body: id, Tag: row.Tag}, nil
	})
}

// maxFrail bounds the chunks that wait for [Store.renewFrail].
const maxFrail = 32

// renewFrail writes again each chunk of which a read has met a bad copy, until the store
// is closed. That gives every machine a good one.
func (s *Store) renewFrail() {
	for {
		select {
		case <-s.life.Done():
			return
		case chunk := <-s.frail:
			if err := s.replaceInCrate(&chunk); err != nil && s.life.Err() == nil {
				s.config.Log.Warn("cannot renew a bad copy of a large body", "message", chunk.TISM, "error", err)
			}
		}
	}
}

// replaceInCrate is [bodies.Dir.Replace] for a crate, and a chunk that has been checked.
func (s *Store) replaceInCrate(chunk *wire.Chunk) error {
	crate, err := s.crateOf(chunk.TISM)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err = s.config.Crates.Replace(s.life, crate, chunk.Index, chunk.Data); err != nil {
		err = s.unreached(err)
	}
	// If the body was deleted meanwhile, its crate has been made again.
	return errors.Join(err, s.change(func(tx *tables.Tx) {
		if !tx.Uses(crate) {
			tx.Crates().Discard(crate)
		}
	}))
}

// EachCrate visits the crate of every whole body in a data directory, until visit fails.
// Nobody may have the store open for writing.
func EachCrate(dir string, visit func(bodies.Crate) error) error {
	path := filepath.Join(dir, File)
	db, err := kv.Open(path, &bbolt.Options{ReadOnly: true, Timeout: leastWait})
	if err != nil {
		return explainOpening(path, err)
	}
	defer db.Close()
	return db.View(func(bolt *bbolt.Tx) error {
		return kv.Run(bolt, nil, func(tx *kv.Tx) error {
			for key, row := range tables.Whole.Scan(tx, tables.Everything) {
				if err := visit(bodies.Crate{Body: tism.ID(key), Tag: row.Tag}); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
