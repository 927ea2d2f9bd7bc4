package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// maxBatch bounds the commands in one commit, and so how long each waits.
const maxBatch = 512

// Command is a change whose result is an R.
type Command[R any] interface {
	apply(*tx) (R, error)
}

// Changes says who should hear of a commit.
type Changes struct {
	// Accounts have new events to sync.
	Accounts []keys.Name
	// Domains have posts in the queue that are due.
	Domains []keys.Domain
}

type job struct {
	apply func(*tx) error
	err   error
	// spoiled is set if it failed halfway, and so is left out of the batch.
	spoiled bool
	done    chan struct{}
}

// Do carries out a command, and returns once its effect is durable.
func Do[R any](s *Store, command Command[R]) (R, error) {
	var result, zero R
	j := &job{done: make(chan struct{}), apply: func(tx *tx) (err error) {
		result, err = command.apply(tx)
		return err
	}}
	select {
	case s.jobs <- j:
	case <-s.closing:
		return zero, wire.Unavailable.Errorf("the server is stopping")
	}
	if <-j.done; j.err != nil {
		return zero, j.err
	}
	return result, nil
}

func (s *Store) write() {
	for {
		select {
		case <-s.closing:
			return
		case first := <-s.jobs:
			batch := s.gather(first)
			err := errSpoiled
			for errors.Is(err, errSpoiled) {
				err = s.commit(batch)
			}
			for _, j := range batch {
				j.err = cmp.Or(err, j.err)
				close(j.done)
			}
		}
	}
}

// gather takes the jobs that are waiting already, and waits for none.
func (s *Store) gather(first *job) []*job {
	batch := []*job{first}
	for len(batch) < maxBatch {
		select {
		case j := <-s.jobs:
			batch = append(batch, j)
		default:
			return batch
		}
	}
	return batch
}

var errSpoiled = errors.New("a command failed halfway")

// commit applies a batch in one transaction. After errSpoiled nothing has
// changed, and the batch can be tried again without the command at fault.
func (s *Store) commit(batch []*job) error {
	free, err := s.Free()
	if err != nil {
		return err
	}
	bolt, err := s.db.Begin(true)
	if err != nil {
		return err
	}
	var applied *tx
	var unheld []tism.ID
	err = s.run(bolt, func(tx *tx) error {
		applied, tx.spare = tx, free-s.config.Headroom
		if tx.applyAll(batch) {
			tx.lists.Flush()
			unheld = slices.DeleteFunc(tx.released, tx.bodyHeld)
			return nil
		}
		applied = nil
		return nil
	})
	switch {
	case applied == nil:
		return errors.Join(errSpoiled, bolt.Rollback())
	case err != nil || applied.Writes() == 0 && !s.unsure:
		return errors.Join(err, bolt.Rollback())
	}
	err = bolt.Commit()
	if s.unsure = err != nil; s.unsure {
		return fmt.Errorf("committing: %w", err)
	}
	for _, id := range unheld {
		if err := s.Bodies.Remove(id); err != nil {
			s.config.Log.Error("cannot delete a body", "error", err)
		}
	}
	s.config.Notify(applied.changes.distinct())
	return nil
}

// applyAll reports whether every command either succeeded or changed nothing.
func (tx *tx) applyAll(batch []*job) bool {
	for _, j := range batch {
		if j.spoiled {
			continue
		}
		before := tx.Writes()
		err := j.apply(tx)
		j.err = cmp.Or(tx.Err(), err)
		if j.spoiled = tx.Err() != nil || err != nil && tx.Writes() != before; j.spoiled {
			return false
		}
	}
	return true
}

func (c Changes) distinct() Changes {
	slices.Sort(c.Accounts)
	slices.Sort(c.Domains)
	return Changes{slices.Compact(c.Accounts), slices.Compact(c.Domains)}
}
