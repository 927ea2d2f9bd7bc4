package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/cratebook"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// shelved is the record of a body that is whole. Its tag matters only in a cluster.
type shelved struct {
	Tag bodies.Tag `cbor:"1,keyasint,omitzero"`
}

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

func (tx *tx) crates() cratebook.Book { return cratebook.Book{Tx: tx.Tx, Now: tx.now} }

// uses reports whether a crate is that of a whole body.
func (tx *tx) uses(crate bodies.Crate) bool {
	row, ok := whole.Get(tx.Tx, crate.Body[:])
	return ok && row.Tag == crate.Tag
}

// unshelve forgets that a body is whole.
func (tx *tx) unshelve(id tism.ID) {
	if tx.crated {
		// A damaged record must not keep a message from being deleted.
		if row, ok, _ := whole.Try(tx.Tx, id[:]); ok {
			tx.crates().Discard(bodies.Crate{Body: id, Tag: row.Tag})
		}
	}
	whole.Delete(tx.Tx, id[:])
	tx.released = append(tx.released, id)
}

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
	return read(s, func(tx *tx) (bodies.Crate, error) {
		row, ok := whole.Get(tx.Tx, id[:])
		if !ok {
			return bodies.Crate{}, fs.ErrNotExist
		}
		return bodies.Crate{Body: id, Tag: row.Tag}, nil
	})
}

// readChunk is [bodies.Dir.Chunk], from wherever whole bodies are.
func (s *Store) readChunk(id tism.ID, envelope tism.Envelope, index int) ([]byte, error) {
	if !s.Crated() {
		return s.Bodies.Chunk(id, envelope, index)
	}
	crate, err := s.crateOf(id)
	if err != nil {
		return nil, err
	}
	data, frail, err := s.config.Crates.Chunk(s.life, crate, envelope, index)
	if err != nil && !errors.Is(err, tism.ErrChunk) {
		return nil, s.unreached(err)
	}
	if frail {
		select {
		case s.frail <- wire.Chunk{TISM: id, Index: index, Data: slices.Clone(data)}:
		default: // It will be met again.
		}
	}
	return data, err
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
	return errors.Join(err, s.change(func(tx *tx) {
		if !tx.uses(crate) {
			tx.crates().Discard(crate)
		}
	}))
}

// Shelve records that a leased body is whole in [Store.Bodies], or deletes it if nothing
// holds it. With [Config.Crates] it first moves it there.
func (s *Store) Shelve(id tism.ID) error {
	if body, _ := s.Body(id); !s.Crated() || !body.Held {
		_, err := Do(s, Finish{TISM: id, In: s.Bodies})
		return err
	} else if !body.Whole {
		err := s.pack(bodies.NewCrate(id), body.Envelope)
		// Someone else may have been quicker, and taken the file away.
		if now, _ := s.Body(id); err != nil && !now.Whole {
			return err
		}
	}
	return s.Bodies.Remove(id)
}

func (s *Store) pack(crate bodies.Crate, envelope tism.Envelope) error {
	s.packing.Store(crate, true)
	defer s.packing.Delete(crate)
	if err := s.change(func(tx *tx) { tx.crates().Begin(crate) }); err != nil {
		return err
	}
	indexes := make([]int, len(envelope.Chunks))
	for index := range indexes {
		indexes[index] = index
	}
	err := wire.EachChunk(s.life, indexes, func(ctx context.Context, index int) error {
		data, err := s.Bodies.Chunk(crate.Body, envelope, index)
		if err != nil {
			s.removeBodies([]tism.ID{crate.Body})
			return wire.NeedBody.Errorf("the upload was interrupted; begin it again")
		}
		return s.config.Crates.Put(ctx, crate, index, data)
	})
	if err == nil {
		_, err = Do(s, packed(crate))
	} else if !errors.Is(err, wire.NeedBody) {
		err = s.unreached(err)
	}
	return err
}

// packed is [Finish] for a crate. One that it does not take is left to be abandoned.
type packed bodies.Crate

func (c packed) apply(tx *tx) (wire.Nothing, error) {
	if whole.Has(tx.Tx, c.Body[:]) {
		return wire.Nothing{}, nil
	}
	if !tx.bodyHeld(c.Body) || !tx.crates().End(bodies.Crate(c)) {
		return wire.Nothing{}, tookTooLong()
	}
	whole.Put(tx.Tx, c.Body[:], shelved{c.Tag})
	return wire.Nothing{}, nil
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
			for key, row := range whole.Scan(tx, everything) {
				if err := visit(bodies.Crate{Body: tism.ID(key), Tag: row.Tag}); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
