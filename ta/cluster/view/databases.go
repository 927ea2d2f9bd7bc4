package view

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"example.org/ums/internal/durable"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
)

const (
	// lockWait is how long another process may keep a database.
	lockWait = 5 * time.Second
	// leastMap is address space. bbolt cannot map more while a snapshot is being read.
	leastMap = min(1<<30, math.MaxInt/8)
	// small is the size up to which a cache gets no such room, and is read at one go instead.
	small = 16 << 20
)

// databases are those that are open. bbolt's lock keeps even one process from opening a
// file twice.
type databases struct {
	dir  string
	mu   sync.Mutex // guards open, and the users of each
	open map[string]*opened
}

type opened struct {
	*bbolt.DB
	name     string
	runway   *kv.Runway
	scrubber *kv.Scrubber
	users    int
}

// astray marks the failures that only a new copy can mend.
func astray(err error) error {
	damage := []error{kv.ErrDamaged, kv.ErrRow, bolterrors.ErrInvalid, bolterrors.ErrChecksum}
	if slices.ContainsFunc(damage, func(kind error) bool { return errors.Is(err, kind) }) {
		return fmt.Errorf("%w: %w", ErrAstray, err)
	}
	return err
}

// checkStore refuses a file that has lost a commit, or its way to some rows.
func checkStore(path string) error {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return fmt.Errorf("%w: %s is missing or empty", ErrAstray, path)
	}
	_, left, err := kv.Prepare(path, lockWait)
	if at := slices.IndexFunc(left, kv.Flaw.Structural); at >= 0 {
		return fmt.Errorf("%w: %s", ErrAstray, left[at])
	}
	return astray(err)
}

// use opens a database, and makes it only if it is to be fresh. Release it afterwards.
func (all *databases) use(name string, fresh bool) (*opened, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open[name] == nil {
		db, err := openDatabase(filepath.Join(all.dir, filepath.FromSlash(name)), fresh)
		if err != nil {
			return nil, astray(err)
		}
		db.name, all.open[name] = name, db
	}
	all.open[name].users++
	return all.open[name], nil
}

func openDatabase(path string, fresh bool) (*opened, error) {
	info, absent := os.Stat(path)
	if absent != nil && !fresh {
		return nil, absent
	}
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	options := bbolt.Options{Timeout: lockWait, FreelistType: bbolt.FreelistMapType}
	// With a large mapping bbolt grows a file by 16 MiB at a time, which a small one should not.
	if absent == nil && (info.Size() > small || filepath.Base(path) == store.File) {
		options.InitialMmapSize = int(min(max(leastMap, 2*info.Size()), math.MaxInt/2))
	}
	db, runway, err := kv.OpenWithRunway(path, options)
	if err != nil {
		return nil, err
	}
	if absent != nil {
		if err := durable.SyncDir(filepath.Dir(path)); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return &opened{DB: db, runway: runway, scrubber: runway.Scrubber()}, nil
}

func (all *databases) release(db *opened) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	if db.users--; db.users > 0 {
		return nil
	}
	if all.open[db.name] == db {
		delete(all.open, db.name)
	}
	return db.Close()
}

// remove deletes all at and below a name, and leaves the databases there to those who
// still read them.
func (all *databases) remove(root string) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	maps.DeleteFunc(all.open, func(name string, _ *opened) bool { return within(name, root) })
	return remove(filepath.Join(all.dir, filepath.FromSlash(root)))
}

// numbered is a commit, with the number of its batch.
type numbered struct {
	commit
	seq uint64
}

// commit applies, in one transaction, those commits that the database lacks.
func (db *opened) commit(stamper stamper, commits []numbered) error {
	if err := db.runway.Settle(db.DB); err != nil {
		return err
	}
	bolt, err := db.Begin(true)
	if err != nil {
		return err
	}
	defer bolt.Rollback() //nolint:errcheck // It fails only if it has ended already.
	var was, at uint64
	erases := false
	err = kv.RunGuarded(bolt, func(tx *kv.Tx) (err error) {
		if was, err = stamper.read(tx); err != nil {
			return err
		}
		at = was
		for _, c := range commits {
			if c.seq <= at {
				continue
			}
			if c.After != at {
				return fmt.Errorf("%w: it has record %d, and record %d follows %d", ErrAstray, at, c.seq, c.After)
			}
			tx.Apply(c.Rows)
			at, erases = c.seq, erases || c.Erases
		}
		return stamper.write(tx, at)
	})
	if err == nil && at != was {
		err = db.runway.Commit(bolt)
	}
	if erases {
		db.scrubber.Want()
	}
	return astray(err)
}

func (db *opened) stamp(stamper stamper) (seq uint64, _ error) {
	err := db.View(func(bolt *bbolt.Tx) error {
		return kv.RunGuarded(bolt, func(tx *kv.Tx) (err error) {
			seq, err = stamper.read(tx)
			return err
		})
	})
	return seq, astray(err)
}

func (db *opened) scrub() error {
	err := db.runway.Settle(db.DB)
	if err == nil {
		if err = db.scrubber.Step(db.DB); err != nil {
			db.runway.Doubt()
		}
	}
	return err
}
