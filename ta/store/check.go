package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/audit"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// Check verifies the file's pages, every checksum, hash and signature, every large
// body, and all that the package comment says always holds. Commands go on beside it.
func (s *Store) Check(ctx context.Context) (wire.Findings, error) {
	flaws, err := s.inspector.Inspect(ctx)
	if err != nil {
		return wire.Findings{}, err
	}
	f := s.examine(ctx, flaws)
	for _, flaw := range s.mendedAtOpening {
		f.NoteMended(flaw.String())
	}
	return f.Findings, cmp.Or(ctx.Err(), f.Unfinished)
}

// examine is Check, once the file's pages have been read.
func (s *Store) examine(ctx context.Context, flaws []kv.Flaw) *audit.Findings {
	f := new(audit.Findings)
	for _, flaw := range flaws {
		s.judge(flaw, f)
	}
	// bbolt cannot be trusted with a file whose structure is damaged.
	if slices.ContainsFunc(flaws, kv.Flaw.Structural) {
		return f
	}
	// Without a record, all that it is a part of would seem wrong too.
	if !slices.ContainsFunc(flaws, func(flaw kv.Flaw) bool { return !flaw.Mendable() }) {
		_, err := Read(s, func(tx *tables.Tx) (wire.Nothing, error) {
			audit.Run(ctx, tx, f)
			return wire.Nothing{}, nil
		})
		if err == nil {
			err = errors.Join(inSteps(ctx, s, tables.Entries, f.VerifyEntry), inSteps(ctx, s, tables.TISMs, f.VerifyTISM))
		}
		if err != nil {
			f.Fault("%.300v", err)
		}
	}
	s.checkBodies(ctx, f)
	return f
}

// checkStep is how many records are verified in one snapshot. While one is open,
// the file cannot reuse what is freed.
const checkStep = 1000

func inSteps[V any](ctx context.Context, s *Store, table kv.Table[V], verify func(*tables.Tx, kv.Key, V)) (err error) {
	for after, more := kv.Key(nil), true; more && err == nil && ctx.Err() == nil; {
		more, err = Read(s, func(tx *tables.Tx) (some bool, _ error) {
			for key, value := range table.Scan(tx.Tx, kv.Range{After: after, Limit: checkStep}) {
				after, some = key, true
				verify(tx, key, value)
			}
			return some, nil
		})
	}
	return err
}

func (s *Store) checkBodies(ctx context.Context, f *audit.Findings) {
	for after := kv.Key(nil); ctx.Err() == nil; {
		some, err := Read(s, func(tx *tables.Tx) ([]kv.Key, error) {
			return tables.Whole.Keys(tx.Tx, kv.Range{After: after, Limit: checkStep}), nil
		})
		if err != nil {
			f.Fault("%.300v", err)
		}
		if len(some) == 0 {
			return
		}
		for _, after = range some {
			f.Bodies++
			if loss, cause := s.checkBody(ctx, tism.ID(after)); errors.Is(cause, ErrUnreached) {
				f.Unfinished = cause
				return
			} else if cause != nil {
				s.lose(f, loss, fmt.Sprintf("the body of message %s is damaged (%v)", loss.TISM, cause))
			}
		}
	}
}

// checkBody returns the chunks that cannot be read, and why the first cannot. After
// [ErrUnreached] it knows of none.
func (s *Store) checkBody(ctx context.Context, id tism.ID) (loss wire.Loss, cause error) {
	body, _ := s.Body(id) // If its record is damaged, that has been told.
	loss.TISM = id
	for index := 0; ctx.Err() == nil && index < len(body.Chunks); index++ {
		if _, err := s.readChunk(id, body.Envelope, index); errors.Is(err, ErrUnreached) {
			return loss, err
		} else if err != nil {
			if loss.Chunks = append(loss.Chunks, index); cause == nil {
				cause = err
			}
		}
	}
	// It is no fault that a body was deleted meanwhile.
	if still, _ := s.Body(id); !still.Whole {
		return loss, nil
	}
	return loss, cause
}
