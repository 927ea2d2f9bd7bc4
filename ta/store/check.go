package store

import (
	"context"
	"fmt"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

func damage(format string, args ...any) error {
	return fmt.Errorf("the store is damaged: "+format, args...)
}

// findings gathers what a check finds.
type findings struct{ wire.Findings }

func (f *findings) fault(format string, args ...any) {
	const described = 100
	if f.Faults++; f.Faults <= described {
		f.Damage = append(f.Damage, fmt.Sprintf(format, args...))
	}
}

// Check verifies the file's pages, every hash and signature, every large body,
// and all that the package comment says always holds. Commands wait while the
// pages are checked, and then go on beside it.
func (s *Store) Check(ctx context.Context) (wire.Findings, error) {
	var f findings
	if err := s.checkPages(&f); err != nil || f.Faults > 0 {
		return f.Findings, err
	}
	bodies, err := read(s, func(tx *tx) ([]kv.Key, error) {
		newAudit(ctx, tx, &f).run()
		return whole.Keys(tx.Tx, kv.Range{}), nil
	})
	if err != nil {
		f.fault("%.300v", err)
	}
	for _, key := range bodies {
		s.checkBody(ctx, tism.ID(key), &f)
	}
	return f.Findings, ctx.Err()
}

func (s *Store) checkPages(f *findings) error {
	// bbolt's check reads the list of free pages, which a writer changes.
	bolt, err := s.db.Begin(true)
	if err != nil {
		return err
	}
	for err := range bolt.Check(bbolt.WithKVStringer(bbolt.HexKVStringer())) {
		f.fault("%s: %.300v", File, err)
	}
	return bolt.Rollback()
}

func (s *Store) checkBody(ctx context.Context, id tism.ID, f *findings) {
	body, err := s.Body(id)
	for index := 0; err == nil && ctx.Err() == nil && index < len(body.Chunks); index++ {
		_, err = s.Bodies.Chunk(id, body.Envelope, index)
	}
	f.Bodies++
	// It is no fault that a body was deleted after the snapshot was taken.
	if still, _ := s.Body(id); err != nil && still.Whole {
		f.fault("body %s: %v", id, err)
	}
}
