package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/ta/store/audit"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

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

// Chunk is that of [Store.Bodies] or [Config.Crates]. If it fails for a body that should
// be whole, the error is [wire.Unavailable], and unless that is [ErrUnreached] the next
// [Store.CheckSuspects] reads that body.
func (s *Store) Chunk(id tism.ID, envelope tism.Envelope, index int) ([]byte, error) {
	data, err := s.readChunk(id, envelope, index)
	if err == nil || errors.Is(err, ErrUnreached) || index < 0 || index >= len(envelope.Chunks) {
		return data, err
	}
	if body, _ := s.Body(id); !body.Whole {
		return nil, err
	}
	// It may have become whole only just now.
	if data, err = s.readChunk(id, envelope, index); err == nil || errors.Is(err, ErrUnreached) {
		return data, err
	}
	s.suspects.Store(id, true)
	return nil, wire.Unavailable.Errorf("the copy of this message at %s is damaged, and another is being sought; try again later, or tell its operator", s.config.Domain)
}

// CheckSuspects records a [tables.Wound] for each body of which a chunk could not be read,
// and returns the findings that are new.
func (s *Store) CheckSuspects(ctx context.Context) (wire.Findings, error) {
	var f audit.Findings
	for key := range s.suspects.Range {
		id := key.(tism.ID)
		s.suspects.Delete(id)
		if known, _ := Read(s, func(tx *tables.Tx) (bool, error) {
			return tables.Wounds.Has(tx.Tx, tables.WoundKey(wire.Loss{TISM: id})), nil
		}); known {
			continue
		}
		if loss, cause := s.checkBody(ctx, id); cause != nil && !errors.Is(cause, ErrUnreached) && ctx.Err() == nil {
			s.lose(&f, loss, fmt.Sprintf("the body of message %s is damaged (%v)", id, cause))
		}
	}
	return f.Findings, s.treat(&f, &f)
}
