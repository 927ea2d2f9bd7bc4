package store

import (
	"errors"
	"time"

	"example.org/ums/internal/bodies"
	"example.org/ums/ta/store/cratebook"
	"example.org/ums/ta/store/tables"
)

// clearLitter deletes the crates that nothing needs, until the store is closed.
//
// It deletes only what a commit has called litter. A leader that has been deposed
// commits nothing, so it cannot take for abandoned a crate that its successor serves.
func (s *Store) clearLitter() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for s.life.Err() == nil {
		err := s.abandonStalled()
		some := false
		if err == nil {
			some, err = s.removeDue()
		}
		if err != nil && s.life.Err() == nil {
			s.config.Log.Warn("cannot delete large bodies now, and will try again", "error", err)
		}
		if err != nil || !some {
			select {
			case <-s.life.Done():
			case <-ticker.C:
			}
		}
	}
}

// abandonStalled gives up the uploads that have failed, and those of earlier leaders.
func (s *Store) abandonStalled() error {
	stalled, err := Read(s, func(tx *tables.Tx) ([]bodies.Crate, error) {
		return tx.Crates().Stalled(func(crate bodies.Crate) bool {
			_, busy := s.packing.Load(crate)
			return busy
		}), nil
	})
	if err != nil || len(stalled) == 0 {
		return err
	}
	return s.change(func(tx *tables.Tx) {
		for _, crate := range stalled {
			tx.Crates().Abandon(crate)
		}
	})
}

// removeDue deletes some litter, up to the first that fails, and reports whether there was any.
func (s *Store) removeDue() (bool, error) {
	used := map[bodies.Crate]bool{}
	due, err := Read(s, func(tx *tables.Tx) ([]cratebook.Litter, error) {
		due := tx.Crates().Due()
		for _, l := range due {
			// A cluster's backup may have run on one machine, and stored the body again.
			used[l.Crate] = tx.Uses(l.Crate)
		}
		return due, nil
	})
	if err != nil || len(due) == 0 {
		return false, err
	}
	var failure error
	for i, l := range due {
		if used[l.Crate] {
			continue
		}
		if failure = s.config.Crates.Remove(s.life, l.Crate); failure != nil {
			due = due[:i+1]
			break
		}
	}
	return true, errors.Join(failure, s.change(func(tx *tables.Tx) {
		for i, l := range due {
			tx.Crates().Settle(l, failure == nil || i < len(due)-1)
		}
	}))
}
