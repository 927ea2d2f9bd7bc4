package store

import (
	"context"
	"errors"

	"example.org/ums/internal/bodies"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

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
	if err := s.change(func(tx *tables.Tx) { tx.Crates().Begin(crate) }); err != nil {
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

func (c packed) Apply(tx *tables.Tx) (wire.Nothing, error) {
	if tables.Whole.Has(tx.Tx, c.Body[:]) {
		return wire.Nothing{}, nil
	}
	if !tx.BodyHeld(c.Body) || !tx.Crates().End(bodies.Crate(c)) {
		return wire.Nothing{}, tookTooLong()
	}
	tables.Whole.Put(tx.Tx, c.Body[:], tables.Shelved{Tag: c.Tag})
	return wire.Nothing{}, nil
}

// Finish records that a leased body is whole and synced.
type Finish struct {
	TISM tism.ID
	// In is where it is. The writer deletes bodies, so only the writer can
	// tell that this one was not deleted, with an earlier lease, just now.
	In bodies.Dir
}

// Apply implements [Command].
func (c Finish) Apply(tx *tables.Tx) (wire.Nothing, error) {
	if !tx.BodyHeld(c.TISM) {
		tx.Released = append(tx.Released, c.TISM)
	} else if !tx.Crated && c.In.Has(c.TISM) {
		tables.Whole.Put(tx.Tx, c.TISM[:], tables.Shelved{})
		return wire.Nothing{}, nil
	}
	return wire.Nothing{}, tookTooLong()
}

func tookTooLong() error { return wire.NeedBody.Errorf("the upload took too long; start it again") }
