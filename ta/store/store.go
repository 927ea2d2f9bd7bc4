package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/durable"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// File is the name of the database in a data directory.
const File = "store.db"

// bodiesDir is the name of the directory of large bodies there.
const bodiesDir = "bodies"

// BodiesIn returns the large bodies of a data directory.
func BodiesIn(dir string) bodies.Dir { return bodies.Dir(filepath.Join(dir, bodiesDir)) }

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
	Notify func(tables.Changes)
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
	// Write one only under a [intake.Lease].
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
	// Synced is the last sequence number that is known to be on disk. bbolt shows a
	// commit to readers a moment before that.
	Synced atomic.Uint64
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
	want := tables.Identity{Format: Format, Domain: s.config.Domain, Key: s.config.Key}
	err := s.update(func(tx *tables.Tx) error {
		switch found, ok := tables.Identities.Get(tx.Tx, tables.OnlyRow); {
		case !ok:
			tables.Identities.Put(tx.Tx, tables.OnlyRow, want)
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
	head, err := Read(s, func(tx *tables.Tx) (wire.Cursor, error) { return tx.Head(), nil })
	if s.Synced.Store(head.Seq); err != nil {
		return err
	}
	return errors.Join(s.dropArrivals(), durable.MkdirAll(string(s.Bodies)), durable.SyncDir(s.config.Dir))
}

// SweepBodies deletes the files that a crash left with nothing to hold them.
// Call it before anything is uploaded.
func (s *Store) SweepBodies() error {
	return s.Bodies.Sweep(time.Now(), func(id tism.ID) bool {
		held, err := Read(s, func(tx *tables.Tx) (bool, error) { return tx.BodyHeld(id), nil })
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
