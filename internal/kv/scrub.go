package kv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"go.etcd.io/bbolt"
)

const (
	// scrubStep bounds the pages that one step reads.
	scrubStep = 2048
	// readerWait is how long a step waits for those who read an earlier commit.
	readerWait = 20 * time.Millisecond
)

// Scrubber writes zeros over the free pages of a database, in which bbolt leaves
// what was deleted. It touches only pages that bbolt itself may overwrite next,
// and none that the commit before the latest needs, so a crash at any point does
// no harm.
//
// Only the database's one writer may call it, between transactions, and not
// while the outcome of a commit is in doubt.
type Scrubber struct {
	// file is bbolt's own, since the path may come to name another database.
	file   *os.File
	wanted bool
	// next is the page at which the sweep under way goes on, or zero.
	next uint64
}

// Scrubber returns one for the runway's database, with nothing to do yet.
func (r *Runway) Scrubber() *Scrubber { return &Scrubber{file: r.file} }

// Want asks for a sweep that covers all that has been deleted so far.
func (s *Scrubber) Want() { s.wanted = true }

// Step does a bounded part of a sweep, or none while a long read is under way.
// A sweep costs one commit, and a reading of the free pages.
func (s *Scrubber) Step(db *bbolt.DB) error {
	if s.next == 0 && s.wanted {
		// After this, neither of bbolt's two latest commits has what was deleted.
		if err := db.Update(func(*bbolt.Tx) error { return nil }); err != nil {
			return err
		}
		s.wanted, s.next = false, metaPages
	}
	if s.next == 0 {
		return nil
	}
	if alone, err := outlastReaders(db); !alone {
		return err
	}
	tx, err := db.Begin(true)
	if err != nil {
		return err
	}
	return errors.Join(guard(func() error { return s.sweep(tx) }), tx.Rollback())
}

// outlastReaders reports whether no reader can still see a free page.
func outlastReaders(db *bbolt.DB) (bool, error) {
	for deadline := time.Now().Add(readerWait); ; time.Sleep(time.Millisecond) {
		// Beginning releases the pages that no reader has, and ending counts the rest.
		tx, err := db.Begin(true)
		if err == nil {
			err = tx.Rollback()
		}
		if alone := db.Stats().PendingPageN == 0; err != nil || alone || time.Now().After(deadline) {
			return alone && err == nil, err
		}
	}
}

func (s *Scrubber) sweep(tx *bbolt.Tx) error {
	size := int64(tx.DB().Info().PageSize)
	free, err := freeBefore(s.file, size, tx.ID())
	if err != nil {
		return err
	}
	start, _ := slices.BinarySearch(free, s.next)
	free, next := free[start:], uint64(0)
	if len(free) > scrubStep {
		free, next = free[:scrubStep], free[scrubStep]
	}
	page, zeros := make([]byte, size), make([]byte, size)
	for _, id := range free {
		// What was read from the file only nominates. bbolt has the last word.
		info, err := tx.Page(int(id))
		if err == nil && info != nil && info.Type == "free" {
			if _, err = s.file.ReadAt(page, int64(id)*size); err == nil && !bytes.Equal(page, zeros) {
				_, err = s.file.WriteAt(zeros, int64(id)*size)
			}
		}
		if err != nil {
			return err
		}
	}
	if err := s.file.Sync(); err != nil {
		return err
	}
	s.next = next
	return nil
}

// freeBefore returns, in order, the free pages of the commit whose meta page a
// write transaction would replace. bbolt tells them only at the cost of reading
// every page that it is asked about.
func freeBefore(file *os.File, pageSize int64, txID int) ([]uint64, error) {
	var failure error
	read := func(at int64, into any) {
		if failure == nil {
			failure = binary.Read(io.NewSectionReader(file, at, 1<<40), binary.NativeEndian, into)
		}
	}
	var list, count int64
	var short uint16
	read(int64(txID%metaPages)*pageSize+freelistAt, &list)
	read(list*pageSize+countAt, &short)
	at := list*pageSize + headerSize
	if count = int64(short); short == longList {
		read(at, &count)
		at += 8
	}
	info, err := file.Stat()
	if err = errors.Join(failure, err); err != nil {
		return nil, err
	}
	if count < 0 || count > info.Size()/pageSize {
		return nil, ErrDamaged
	}
	free := make([]uint64, count)
	read(at, free)
	return free, failure
}
