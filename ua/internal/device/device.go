// Package device keeps one device's cache in step with its target agent. It has
// all that a user agent does over the network: syncing, opening what has come,
// handing over what is to go, moving bodies, and repair.
package device

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/durable"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/cachefile"
	"example.org/ums/ua/internal/commons"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/uplink"
)

// The files that a device keeps in its directory.
const (
	CacheFile  = "cache.db"
	bodiesDir  = "bodies"
	uploadLock = "upload.lock"
)

// Config is what a device needs. Package ua documents the last three.
type Config struct {
	Dir  string
	Ring keyring.Ring
	// Host is set for a device in the agent's own process, and connects to it.
	// Such a device has its cache to itself, and leaves large bodies with the agent.
	Host func(keys.Public) (wire.Line, error)
	// Commons, if set, is where such a device reads together with the others there.
	Commons *commons.Commons
	// Lender, if set, keeps such a device's own mail for it.
	Lender wire.Lender
	// Copies, if set, keeps such a device's directory the same on other machines: its
	// cache, and the files that its outbox needs.
	Copies kv.Copies

	Progress func(Transfer)
	Warn     func(error)
	Clock    func() time.Time
}

// Device is safe for concurrent use.
type Device struct {
	Self   *replica.Self
	Home   *uplink.Connection
	Cache  *cachefile.File
	Bodies bodies.Dir
	Away   Away
	// Govern, if set before any use, is what each Sync does for the user's own
	// shared targets, once it has caught up.
	Govern func(context.Context) error
	// Alert, if set likewise, files the alerts that are due. It follows each catching up,
	// and is told whether that was a Sync's, which takes in every target and has time.
	Alert func(_ context.Context, thorough bool) error
	// Notes, Aliases and Moves, likewise, are set before any use.
	Notes   Notes
	Aliases Aliases
	Moves   Moves
	// Injecting is held while an article is checked for being a repeat, and posted.
	Injecting sync.Mutex

	config  Config
	pump    pump
	changes beacon
	trying  trying
	doubts  doubts
	seating seating
	// lead is how far the agent's clock was last found to be ahead of Self's, as a duration.
	lead atomic.Int64
	// opening is full while someone opens items, which two would do twice.
	opening chan struct{}

	mu      sync.Mutex // guards what follows
	warned  map[string]time.Time
	checked map[keys.Certificate]bool
}

// Open opens a device's files. It does not connect until something needs it to.
func Open(config Config) (*Device, error) {
	if config.Clock == nil {
		config.Clock = time.Now
	}
	self, err := replica.NewSelf(config.Ring, config.Clock)
	if err != nil {
		return nil, err
	}
	self.Lender = config.Lender
	d := &Device{
		Self: self, Home: uplink.New(config.Ring, config.Host), config: config,
		Cache:   cachefile.New(filepath.Join(config.Dir, CacheFile), config.Ring.Device),
		Bodies:  bodies.Dir(filepath.Join(config.Dir, bodiesDir)),
		pump:    pump{nudges: make(chan struct{}, 1), back: make(chan struct{}, 1)},
		seating: seating{turn: make(chan struct{}, 1), seats: map[target.ID]*commons.Seat{}},
		trying:  trying{ends: map[keys.Hash]chan struct{}{}},
		opening: make(chan struct{}, 1),
		checked: map[keys.Certificate]bool{},
		warned:  map[string]time.Time{},
	}
	var copies kv.Log
	if d.copied() {
		copies = config.Copies.Database(CacheFile)
	}
	if err = durable.MkdirAll(string(d.Bodies)); err == nil && d.hosted() {
		err = d.Cache.Hold(copies)
	}
	if err != nil {
		return nil, err
	}
	err = d.Update(func(s Tx) error {
		fresh := s.Progress().Format == 0
		if err := s.CheckFormat(); err != nil {
			return err
		}
		s.AdoptHome()
		d.Home.Learn(s.Progress().Endpoints)
		if s.AdoptKeys(); fresh {
			return d.refloat(s)
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, d.Cache.Close())
	}
	return d, nil
}

func (d *Device) hosted() bool { return d.config.Host != nil }

// Close drops the connection and lets go of the cache. Everything is on disk already.
func (d *Device) Close() {
	d.leaveCommons()
	d.Home.Close()
	d.Warn(d.Cache.Close())
}

// Warn passes trouble on, unless it has just done so: a long-running caller
// meets the same at every sync.
func (d *Device) Warn(err error) {
	const quiet = 10 * time.Minute
	if err == nil || d.config.Warn == nil {
		return
	}
	d.mu.Lock()
	maps.DeleteFunc(d.warned, func(_ string, when time.Time) bool { return time.Since(when) > quiet })
	_, repeat := d.warned[err.Error()]
	if !repeat {
		d.warned[err.Error()] = time.Now()
	}
	d.mu.Unlock()
	if !repeat {
		d.config.Warn(err)
	}
}

// LatestLink returns a keyring's peer link, with the endpoints that the cache in a directory
// has learnt, if that can be read.
func LatestLink(dir string, ring keyring.Ring) wire.PeerLink {
	c := uplink.New(ring, nil)
	_ = cachefile.New(filepath.Join(dir, CacheFile), ring.Device).View(func(tx *kv.Tx) error {
		c.Learn(replica.Endpoints(tx))
		return nil
	})
	return c.Link()
}
