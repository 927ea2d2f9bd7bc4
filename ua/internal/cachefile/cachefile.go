// Package cachefile is a sealed bbolt database that any number of processes can
// use at once, because each has it open only for one transaction; or that one
// process holds, which is faster.
package cachefile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"example.org/ums/internal/durable"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
)

// File is safe for concurrent use. Its transactions must not wait for anything,
// nor nest.
type File struct {
	path   string
	cipher keys.Cipher

	held    *bbolt.DB  // nil unless Hold was called
	writing sync.Mutex // stands in for the file's lock while it is held
	runway  *kv.Runway // guarded by writing
	copies  kv.Log     // nil unless Hold was given one

	rehearses *File // nil unless this is a Rehearsal
}

// New returns the database at path, which the first Update makes.
func New(path string, secret keys.Secret) *File {
	return &File{path: path, cipher: secret.Cipher("cache")}
}

// Hold keeps the database open until Close. Call it before any other method. Copies,
// unless nil, is given each commit first, and its errors reach callers as they are.
func (f *File) Hold(copies kv.Log) (err error) {
	const patience = 5 * time.Second
	f.copies = copies
	if err := f.create(); err != nil {
		return f.explain(err)
	}
	if f.held, f.runway, err = kv.OpenWithRunway(f.path, bbolt.Options{FreelistType: bbolt.FreelistMapType, Timeout: patience}); err != nil {
		return f.explain(err)
	}
	return nil
}

// create makes the database, if there is none, whole or not at all. A power cut or
// a failing disk would otherwise leave a file that never opens.
func (f *File) create() error {
	lock := f.lock()
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(f.path); errors.Is(err, fs.ErrNotExist) {
		fresh := f.path + ".new"
		os.Remove(fresh)
		db, err := kv.Open(fresh, nil)
		if err == nil {
			err = db.Close()
		}
		if err == nil {
			err = os.Rename(fresh, f.path)
		}
		if err != nil {
			return err
		}
	}
	return durable.SyncDir(filepath.Dir(f.path))
}

// Close undoes Hold, if that was done. Later transactions fail.
func (f *File) Close() error {
	if f.held == nil {
		return nil
	}
	return f.held.Close()
}

func (f *File) explain(err error) error {
	if errors.Is(err, kv.ErrDamaged) || errors.Is(err, bolterrors.ErrInvalid) || errors.Is(err, bolterrors.ErrChecksum) {
		return fmt.Errorf("%s: %w; move it away, and the next sync rebuilds all of it but mail that was never sent", f.path, err)
	}
	return fmt.Errorf("opening %s: %w", f.path, err)
}

// lock queues in the kernel. bbolt's own lock polls, and would starve some.
func (f *File) lock() *flock.Flock { return flock.New(f.path + ".lock") }

// View runs read on a snapshot.
func (f *File) View(read func(*kv.Tx) error) error {
	if f.held != nil {
		return f.view(f.held, read)
	}
	lock := f.lock()
	if err := lock.RLock(); err != nil {
		return err
	}
	defer lock.Close()
	db, err := kv.Open(f.path, &bbolt.Options{ReadOnly: true})
	if err != nil {
		return f.explain(err)
	}
	defer db.Close()
	return f.view(db, read)
}

func (f *File) view(db *bbolt.DB, read func(*kv.Tx) error) error {
	return db.View(func(bolt *bbolt.Tx) error { return kv.Run(bolt, &f.cipher, read) })
}

// Update runs change, and makes what it wrote durable unless it fails. It then
// calls committed, before any other transaction can begin.
func (f *File) Update(change func(*kv.Tx) error, committed func()) error {
	if f.rehearses != nil {
		return f.rehearses.rehearse(change)
	}
	if f.held != nil {
		f.writing.Lock()
		defer f.writing.Unlock()
		if err := f.runway.Settle(f.held); err != nil {
			return fmt.Errorf("writing %s: %w", f.path, err)
		}
		return f.update(f.held, change, committed)
	}
	lock := f.lock()
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	db, err := kv.Open(f.path, &bbolt.Options{FreelistType: bbolt.FreelistMapType})
	if err != nil {
		return f.explain(err)
	}
	defer db.Close()
	return f.update(db, change, committed)
}

// Rehearsal returns a view of the database whose Update runs each change, fails if that
// does, and keeps nothing. It needs no Close.
func (f *File) Rehearsal() *File {
	return &File{path: f.path, cipher: f.cipher, held: f.held, rehearses: f}
}

var errRehearsed = errors.New("it was a rehearsal")

func (f *File) rehearse(change func(*kv.Tx) error) error {
	err := f.Update(func(tx *kv.Tx) error { return cmp.Or(change(tx), errRehearsed) }, nil)
	if errors.Is(err, errRehearsed) {
		return nil
	}
	return err
}

func (f *File) update(db *bbolt.DB, change func(*kv.Tx) error, committed func()) error {
	bolt, err := db.Begin(true)
	if err != nil {
		return err
	}
	// A gateway outlives a panic, and must not keep the writer's lock then.
	defer func() { _ = bolt.Rollback() }()
	var done *kv.Tx
	err = kv.Run(bolt, &f.cipher, func(tx *kv.Tx) error {
		if done = tx; f.copies != nil {
			tx.Record()
		}
		return change(tx)
	})
	if err != nil {
		return err
	}
	wrote := done.Writes() > 0
	if f.copies != nil {
		err = f.copies.Commit(done, func() error { return f.commit(bolt) })
	} else if wrote {
		err = f.commit(bolt)
	}
	if err == nil && wrote {
		committed()
	}
	return err
}

func (f *File) commit(bolt *bbolt.Tx) (err error) {
	first := bolt.ID() <= 2
	if f.held != nil {
		err = f.runway.Commit(bolt)
	} else {
		err = bolt.Commit()
	}
	if err == nil && first {
		err = durable.SyncDir(filepath.Dir(f.path))
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", f.path, err)
	}
	return nil
}
