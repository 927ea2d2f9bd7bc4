package kv

import (
	"errors"
	"fmt"
	"time"

	"go.etcd.io/bbolt"
)

// settleWait is how long one try at settling waits for readers.
const settleWait = time.Second

// Commit commits a write transaction, which must have begun after [Runway.Settle].
// If that fails, the transaction may yet take effect, at a later settling.
func (r *Runway) Commit(tx *bbolt.Tx) error {
	db, id := tx.DB(), tx.ID()
	r.Extend(tx)
	failure := guard(tx.Commit)
	if failure == nil {
		return nil
	}
	_ = tx.Rollback() // It is still open only after a panic.
	if r.Doubt(); r.Settle(db) == nil && Latest(db) == id {
		return nil
	}
	return failure
}

// Latest returns the number of the commit that readers see.
func Latest(db *bbolt.DB) (id int) {
	_ = db.View(func(tx *bbolt.Tx) error { id = tx.ID(); return nil }) // It fails only once closed.
	return id
}

// Doubt notes that a write to the database, or a sync, has failed.
func (r *Runway) Doubt() { r.doubted = true }

// Settle makes it safe to write again, if that is in doubt. Afterwards, what
// readers see is on disk.
//
// A commit syncs its pages, and then writes and syncs a meta page that points at
// them. If that last sync fails, Linux keeps the page in its cache and counts it as
// clean, so no later sync writes it. bbolt reads it there, and hands out the pages
// that the commit freed, though the meta page on disk needs them and so may
// readers. The same can be left behind by a process that has ended.
func (r *Runway) Settle(db *bbolt.DB) error {
	if !r.doubted {
		return nil
	}
	var err error
	// bbolt reads its list of free pages afresh only after a panic.
	_ = guard(func() error {
		return db.Update(func(*bbolt.Tx) error {
			err = r.rewriteMetas(db.Info().PageSize)
			panic("settled")
		})
	})
	for deadline := time.Now().Add(settleWait); err == nil && db.Stats().OpenTxN > 0; time.Sleep(time.Millisecond / 4) {
		if time.Now().After(deadline) {
			err = errors.New("a long read is under way")
		}
	}
	if r.doubted = err != nil; r.doubted {
		return fmt.Errorf("making sure of the last commit: %w", err)
	}
	return nil
}

func (r *Runway) rewriteMetas(pageSize int) error {
	metas := make([]byte, metaPages*pageSize)
	if _, err := r.file.ReadAt(metas, 0); err != nil {
		return err
	}
	if _, err := r.file.WriteAt(metas, 0); err != nil {
		return err
	}
	return r.file.Sync()
}
