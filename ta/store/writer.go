package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// maxBatch is how many commands a commit takes at most. That and [tables.MaxWrites] bound its
// memory, and how long its first command waits.
const maxBatch = 512

// Command is a change whose result is an R.
type Command[R any] interface {
	// Apply is the writer's to call, perhaps twice. If it fails, what it wrote is undone.
	Apply(*tables.Tx) (R, error)
}

type job struct {
	Apply func(*tables.Tx) error
	err   error
	// spoiled is set if it failed halfway, and so is not applied again.
	spoiled bool
	done    chan struct{}
}

// Do carries out a command, and returns once its effect is durable.
func Do[R any](s *Store, command Command[R]) (R, error) {
	var result, zero R
	j := &job{done: make(chan struct{}), Apply: func(tx *tables.Tx) (err error) {
		result, err = command.Apply(tx)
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

// change is a command of the store's own, which has no result and refuses nothing.
type change func(*tables.Tx)

func (c change) Apply(tx *tables.Tx) (wire.Nothing, error) {
	c(tx)
	return wire.Nothing{}, nil
}

func (s *Store) change(c change) error {
	_, err := Do(s, c)
	return err
}

func (s *Store) write() {
	scrubs := time.NewTicker(scrubEvery)
	defer scrubs.Stop()
	for {
		select {
		case <-s.closing:
			return
		case <-scrubs.C:
			s.scrub()
		case first := <-s.jobs:
			for batch := s.gather(first); len(batch) > 0; {
				batch = batch[s.answer(batch):]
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

// answer commits and answers the first jobs of a batch, and returns how many.
// A command that fails halfway ends the commit, so that no number of those makes
// the others run more than twice.
func (s *Store) answer(batch []*job) int {
	count, err := s.commit(batch)
	for errors.Is(err, errSpoiled) {
		count, err = s.commit(batch[:count])
	}
	for _, j := range batch[:count] {
		j.err = cmp.Or(err, j.err)
		close(j.done)
	}
	return count
}

var errSpoiled = errors.New("a command failed halfway")

// commit applies the first jobs of a batch in one transaction, and returns how
// many. After errSpoiled nothing has changed, and the last of them is at fault.
func (s *Store) commit(batch []*job) (int, error) {
	free, err := s.Free()
	if err != nil {
		return len(batch), err
	}
	s.reserve.tend(s.config, free)
	if err := s.settle(); err != nil {
		return len(batch), err
	}
	bolt, err := s.db.Begin(true)
	if err != nil {
		return len(batch), err
	}
	var applied *tables.Tx
	var unheld []tism.ID
	var head wire.Cursor
	count, sound := len(batch), true
	err = s.run(bolt, func(tx *tables.Tx) error {
		applied, tx.Spare = tx, free-s.Headroom()
		if count, sound = applySome(tx, batch); sound {
			tx.Lists.Flush()
			tx.FindReaders()
			head = tx.Head()
			unheld = slices.DeleteFunc(tx.Released, tx.BodyHeld)
		}
		return nil
	})
	switch {
	case !sound:
		return count, errors.Join(errSpoiled, bolt.Rollback())
	case err != nil:
		return count, errors.Join(err, bolt.Rollback())
	case applied.Writes() == 0:
		if err = s.copyThen(applied.Tx, func() error { return nil }); err == nil {
			s.removeBodies(unheld)
		}
		return count, errors.Join(err, bolt.Rollback())
	case applied.Erased:
		applied.Erase()
	}
	defer bolt.Rollback() //nolint:errcheck // It fails only if it has ended already.
	began, c := time.Now(), &commit{bolt.ID(), head.Seq, unheld, applied.Erased, applied.Changes.Distinct()}
	err = s.copyThen(applied.Tx, func() error {
		if err := s.runway.Commit(bolt); err != nil {
			s.unsure = c
			return s.commitError(err)
		}
		return nil
	})
	if s.config.Committed != nil {
		s.config.Committed(time.Since(began))
	}
	if err != nil {
		return count, err
	}
	s.conclude(c)
	return count, nil
}

// commit is what remains to be done once a transaction is on disk.
type commit struct {
	id      int
	seq     uint64
	unheld  []tism.ID
	erased  bool
	changes tables.Changes
}

func (s *Store) conclude(c *commit) {
	s.Synced.Store(c.seq)
	if s.removeBodies(c.unheld); c.erased {
		s.scrubber.Want()
	}
	s.config.Notify(c.changes)
}

// settle makes sure, after a failure, that what commands will read is on disk. One
// that finds its work done writes nothing, and is answered on the strength of that.
func (s *Store) settle() error {
	if err := s.runway.Settle(s.db); err != nil {
		return s.commitError(err)
	}
	if c := s.unsure; c != nil {
		if s.unsure = nil; kv.Latest(s.db) == c.id {
			s.conclude(c)
		}
	}
	return nil
}

func (s *Store) commitError(err error) error {
	if errors.Is(err, syscall.ENOSPC) {
		return tables.DiskFull(s.config.Domain)
	}
	if errors.Is(err, kv.ErrDamaged) {
		s.flawed.Store(true)
	}
	return fmt.Errorf("writing to %s: %w", File, err)
}

// applySome applies jobs until the commit is full or one fails halfway. It
// returns how many it came to, and whether the transaction is sound.
func applySome(tx *tables.Tx, batch []*job) (count int, sound bool) {
	for _, j := range batch {
		if count++; j.spoiled {
			continue
		}
		before := tx.Writes()
		err := attempt(tx, j.Apply)
		j.err = cmp.Or(tx.Err(), err)
		j.spoiled = tx.Err() != nil || err != nil && tx.Writes() != before && !errors.Is(err, tables.ErrNoTurn)
		if j.spoiled || tx.Writes() >= tables.MaxWrites {
			return count, !j.spoiled
		}
	}
	return count, true
}

func (s *Store) removeBodies(ids []tism.ID) {
	for _, id := range ids {
		if err := s.Bodies.Remove(id); err != nil {
			s.config.Log.Error("cannot delete a body", "error", err)
		}
	}
}

// Probe changes nothing. It costs a commit only after one has failed.
type Probe struct{}

// Apply implements [Command].
func (Probe) Apply(*tables.Tx) (wire.Nothing, error) { return wire.Nothing{}, nil }
