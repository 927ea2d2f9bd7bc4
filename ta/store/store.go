package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/durable"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// File is the name of the database in a data directory.
const File = "store.db"

// bodiesDir is the name of the directory of large bodies there.
const bodiesDir = "bodies"

// BodiesIn returns the large bodies of a data directory.
func BodiesIn(dir string) bodies.Dir { return bodies.Dir(filepath.Join(dir, bodiesDir)) }

// mapSize is address space, not memory. bbolt cannot map more while a long read
// is under way, and writes would wait for it.
const mapSize = min(8<<30, math.MaxInt/4)

// ErrInUse marks a store that another process has open.
var ErrInUse = errors.New("another umsd is using this data directory")

// Config is what a store needs.
type Config struct {
	Dir    string
	Domain keys.Domain
	Key    keys.Public
	// Wait is how long to wait for another process to close the store.
	Wait time.Duration
	// Cache bounds what is held for readers of foreign targets, in bytes.
	Cache int64
	// Directory bounds the records that are held as one of its replicas, in bytes.
	Directory int64
	// Offer is the room for the targets of members that are not linked.
	Offer wire.MirrorOffer
	// Headroom is the disk space kept free for reading and deleting, in bytes.
	Headroom int64
	Clock    func() time.Time
	// Notify is called by the writer after each commit. It must not block.
	Notify func(Changes)
	// Committed, if set, is told how long each commit took to reach the disk. It
	// must not block.
	Committed func(time.Duration)
	// Copies, if set, is given each commit first. Its errors reach callers as they are.
	Copies kv.Log
	// Crates, if set, keeps the large bodies that are whole.
	Crates bodies.Crates
	Log    *slog.Logger
}

// Store is safe for concurrent use.
type Store struct {
	// Bodies holds the large bodies, or with [Config.Crates] those that are arriving.
	// Write one only under a [Lease].
	Bodies bodies.Dir

	config Config
	db     *bbolt.DB
	dumps  kv.Dumps

	jobs    chan *job
	closing chan struct{}
	writer  sync.WaitGroup // the goroutines that Close stops
	// life ends at HangUp, and packing has each crate that is being uploaded.
	life    context.Context
	hangUp  context.CancelFunc
	packing sync.Map
	frail   chan wire.Chunk
	// synced is the last sequence number that is known to be on disk. bbolt shows a
	// commit to readers a moment before that.
	synced atomic.Uint64
	// headroom is the Config's, until SetHeadroom.
	headroom atomic.Int64
	// These are the writer's alone.
	runway   *kv.Runway
	scrubber *kv.Scrubber
	reserve  reserve
	// unsure is a commit that failed, and may yet take effect.
	unsure *commit

	inspector       kv.Inspector
	mendedAtOpening []kv.Flaw
	mending         sync.Mutex // keeps a remedy from being applied twice
	// flawed is set when a transaction meets damage, and suspects has the ID of each
	// body that could not be read.
	flawed   atomic.Bool
	suspects sync.Map
}

// leastWait stands for none, since to bbolt a zero means for ever.
const leastWait = time.Millisecond

func explainOpening(path string, err error) error {
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return ErrInUse
	case errors.Is(err, kv.ErrDamaged):
		return fmt.Errorf("%s is %w; keep it, and put back a whole copy", path, err)
	}
	return fmt.Errorf("opening %s: %w", File, err)
}

// openFile waits for whoever has the database. If that was [Compact], the path
// then names a new file, and what was written to the old one would be lost.
func openFile(dir string, wait time.Duration) (*bbolt.DB, *kv.Runway, error) {
	path := filepath.Join(dir, File)
	before, absent := os.Stat(path)
	mapped := int64(mapSize)
	if absent == nil {
		mapped = min(max(mapped, 2*before.Size()), math.MaxInt/2)
	}
	db, runway, err := kv.OpenWithRunway(path, bbolt.Options{
		Timeout:         max(wait, leastWait),
		FreelistType:    bbolt.FreelistMapType,
		InitialMmapSize: int(mapped),
	})
	if err != nil {
		return nil, nil, explainOpening(path, err)
	}
	if now, err := os.Stat(path); err == nil && absent == nil && !os.SameFile(before, now) {
		if err := db.Close(); err != nil {
			return nil, nil, err
		}
		return openFile(dir, wait)
	}
	// A compaction that was killed has left this. It is no loss if it stays.
	_ = os.Remove(path + compactingSuffix)
	return db, runway, nil
}

// Open opens the store in a directory, making it if need be.
func Open(config Config) (*Store, error) {
	mended, err := readyFile(config)
	if err != nil {
		return nil, err
	}
	db, runway, err := openFile(config.Dir, config.Wait)
	if err != nil {
		return nil, err
	}
	s := &Store{
		Bodies:   BodiesIn(config.Dir),
		config:   config,
		db:       db,
		runway:   runway,
		scrubber: runway.Scrubber(),
		jobs:     make(chan *job),
		closing:  make(chan struct{}),

		inspector: runway.Inspector(db), mendedAtOpening: mended,
	}
	if s.Crated() {
		s.Bodies, s.frail = ArrivalsIn(config.Dir), make(chan wire.Chunk, maxFrail)
	}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s.scrubber.Want() // The last run may have ended before its sweep did.
	s.SetHeadroom(config.Headroom)
	s.life, s.hangUp = context.WithCancel(context.Background())
	s.writer.Go(s.write)
	if s.Crated() {
		s.writer.Go(s.clearLitter)
		s.writer.Go(s.renewFrail)
	}
	return s, nil
}

// prepare claims a new store, or checks that an old one is this agent's and brings
// it to this format. Its commit also syncs whatever a killed process had written
// and not synced.
func (s *Store) prepare() error {
	want := identity{Format: Format, Domain: s.config.Domain, Key: s.config.Key}
	err := s.update(func(tx *tx) error {
		switch found, ok := identities.Get(tx.Tx, only); {
		case !ok:
			identities.Put(tx.Tx, only, want)
		case found.Format > Format:
			return CheckFormat(File, found.Format)
		case found.Domain != want.Domain:
			return fmt.Errorf("%s belongs to %s, and the settings say %s; put the domain back", File, found.Domain, want.Domain)
		case found.Key != want.Key:
			return fmt.Errorf("%s was made with another key file; put that one back", File)
		}
		return nil
	})
	if err == nil {
		err = s.migrate(migrations, Format)
	}
	if err != nil {
		return err
	}
	head, err := read(s, func(tx *tx) (wire.Cursor, error) { return tx.head(), nil })
	if s.synced.Store(head.Seq); err != nil {
		return err
	}
	return errors.Join(s.dropArrivals(), durable.MkdirAll(string(s.Bodies)), durable.SyncDir(s.config.Dir))
}

// SweepBodies deletes the files that a crash left with nothing to hold them.
// Call it before anything is uploaded.
func (s *Store) SweepBodies() error {
	return s.Bodies.Sweep(time.Now(), func(id tism.ID) bool {
		held, err := read(s, func(tx *tx) (bool, error) { return tx.bodyHeld(id), nil })
		return held || err != nil
	})
}

// Close waits for the commit under way. Later commands fail.
func (s *Store) Close() error {
	s.hangUp()
	close(s.closing)
	s.writer.Wait()
	return errors.Join(s.dropArrivals(), s.db.Close())
}

// tx is a transaction, with the conditions that its commands may depend on.
type tx struct {
	*kv.Tx
	// lists has each target's content list.
	lists kv.Lists
	// domain is the agent's own.
	domain keys.Domain
	now    tism.Time
	// cache is the limit of the cache.
	cache int64
	// spare is the disk above the headroom.
	spare int64
	// directory is the limit of the records that are held as a replica.
	directory int64
	offer     wire.MirrorOffer
	// crated is set if whole bodies are in a cluster's crates.
	crated bool

	// homes has the targets that [tx.shared] has decoded.
	homes map[target.ID]*Target
	// source has brought the entries that are being added.
	source wire.Source

	changes Changes
	// released has the TISMs whose body may have lost its last holder.
	released []tism.ID
	// erased is set once a box or a TISM has been deleted.
	erased bool
}

func (s *Store) run(bolt *bbolt.Tx, f func(*tx) error) error {
	return kv.Run(bolt, nil, func(t *kv.Tx) error {
		if s.dumps.Watch(t); s.config.Copies != nil && bolt.Writable() {
			t.Record()
		}
		tx := &tx{Tx: t, lists: kv.NewLists(t), domain: s.config.Domain, now: tism.At(s.config.Clock()), cache: s.config.Cache, directory: s.config.Directory, offer: s.config.Offer, crated: s.Crated()}
		err := tx.attempt(f)
		if t.Flawed() || errors.Is(t.Err(), errPanic) {
			s.flawed.Store(true)
		}
		return err
	})
}

var errPanic = errors.New("panic")

// attempt calls f. A panic, which is how bbolt reports a damaged page, dooms the
// transaction and not the server.
func (tx *tx) attempt(f func(*tx) error) error {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			tx.Fail(fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack()))
		}
	}()
	return f(tx)
}

// update commits what f changes. It is for the time before the writer starts.
func (s *Store) update(f func(*tx) error) error {
	bolt, err := s.db.Begin(true)
	if err != nil {
		return err
	}
	defer bolt.Rollback() //nolint:errcheck // It fails only if it has ended already.
	var done *kv.Tx
	if err := s.run(bolt, func(tx *tx) error { done = tx.Tx; return f(tx) }); err != nil {
		return err
	}
	return s.copyThen(done, bolt.Commit)
}

// copyThen passes a transaction to the store's copies, if it has any, before it is
// committed here.
func (s *Store) copyThen(tx *kv.Tx, commit func() error) error {
	if s.config.Copies == nil {
		return commit()
	}
	return s.config.Copies.Commit(tx, commit)
}

// read runs f on a snapshot of the store, and never waits for the writer.
func read[R any](s *Store, f func(*tx) (R, error)) (R, error) {
	var result R
	err := s.db.View(func(bolt *bbolt.Tx) error {
		return s.run(bolt, func(tx *tx) (err error) {
			result, err = f(tx)
			return err
		})
	})
	return result, err
}
