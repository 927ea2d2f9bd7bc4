package ua

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/cachefile"
	"example.org/ums/ua/internal/keyring"
)

// The files of a profile.
const (
	keyringFile = "keyring"
	cacheFile   = "cache.db"
	bodiesDir   = "bodies"
	uploadLock  = "upload.lock"
)

// Errors that a program may want to tell apart.
var (
	// ErrNoProfile marks a directory in which no device has been enrolled.
	ErrNoProfile = errors.New("no account")
	// ErrLocked means that the keyring has a passphrase, and none was offered.
	ErrLocked = keyring.ErrLocked
	// ErrPassphrase means that the wrong one was.
	ErrPassphrase = keyring.ErrPassphrase
	// ErrSendOnly is what a device that may only send says to all else.
	ErrSendOnly = errors.New("this device may only send; do that on another of your devices")
)

// Options adjust an agent. The zero value is ready to use.
type Options struct {
	// Passphrase is asked for that of a locked keyring. Join and Recover ask it
	// for the one to lock the new keyring with; empty means none.
	Passphrase func() (string, error)
	// DeviceName is what Join and Recover call the device. The default is the
	// host's name.
	DeviceName string
	// Progress hears of large transfers, possibly from several goroutines.
	Progress func(Transfer)
	// Warn hears of trouble that does not stop the call that met it.
	Warn  func(error)
	Clock func() time.Time
}

// Agent is one device of one person. It is safe for concurrent use.
type Agent struct {
	dir     string
	options Options
	ring    keyring.Ring
	speaker keys.Speaker
	cache   *cachefile.File
	bodies  bodies.Dir
	home    *connection
	// own holds the messages that the user files, such as copies of those sent.
	// A device that only sends can post to it, and has neither of the others.
	own, inbox, stateLog *target.Access

	mu       sync.Mutex // guards what follows
	last     tism.Time  // the latest time given out
	accesses map[accessKey]*target.Access
	checked  map[keys.Certificate]bool
}

// Open opens a profile. It does not connect until something needs it to.
func Open(dir string, options Options) (*Agent, error) {
	ring, err := keyring.Read(filepath.Join(dir, keyringFile), options.Passphrase)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w in the profile %s; start with `ums join LINK` or `ums recover`", ErrNoProfile, dir)
	case err != nil:
		return nil, err
	case ring.Joining != nil:
		return nil, fmt.Errorf("%w in the profile %s: joining was interrupted; repeat that command", ErrNoProfile, dir)
	}
	return start(dir, ring, options)
}

func start(dir string, ring keyring.Ring, options Options) (*Agent, error) {
	if options.Clock == nil {
		options.Clock = time.Now
	}
	a := &Agent{
		dir: dir, options: options, ring: ring,
		speaker:  keys.NewSpeaker(ring.Certificate, ring.Voice),
		cache:    cachefile.New(filepath.Join(dir, cacheFile), ring.Device),
		bodies:   bodies.Dir(filepath.Join(dir, bodiesDir)),
		accesses: map[accessKey]*target.Access{},
		checked:  map[keys.Certificate]bool{},
	}
	var err error
	if ring.Own == nil {
		a.own, a.inbox, a.stateLog = firstTargets(ring.Account)
	} else if a.own, err = ring.Own.Unlock(); err != nil {
		return nil, err
	}
	if err := durable.MkdirAll(string(a.bodies)); err != nil {
		return nil, err
	}
	a.home = newConnection(ring)
	return a, a.update(func(s *session) error {
		a.home.learn(s.progress().Endpoints)
		return s.checkFormat()
	})
}

// firstTargets derives the targets that every account has.
func firstTargets(account keys.Account) (own, inbox, stateLog *target.Access) {
	derive := func(label keys.Label) *target.Access {
		return target.New(keys.Secret(account).Derive(label), target.Lifetime{})
	}
	return derive("own"), derive("inbox"), derive("state log")
}

// Close drops the connection. Everything is on disk already.
func (a *Agent) Close() { a.home.close() }

// Address returns the user's address.
func (a *Agent) Address() keys.Address { return a.ring.Certificate.Address }

// Root returns the user's lasting public key.
func (a *Agent) Root() keys.Public { return a.ring.Certificate.Identity.Root }

// DeviceName returns what the account calls this device.
func (a *Agent) DeviceName() string { return a.ring.Name }

// SendOnly reports whether this device can do nothing but send.
func (a *Agent) SendOnly() bool { return a.stateLog == nil }

// SetPassphrase locks the keyring, or with an empty passphrase unlocks it.
func (a *Agent) SetPassphrase(passphrase string) error {
	return a.ring.Write(filepath.Join(a.dir, keyringFile), passphrase)
}

func (a *Agent) domain() keys.Domain { return a.ring.Agent.Domain }

// now never repeats, so messages sort in the order in which they were sent.
func (a *Agent) now() tism.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.last = max(a.last+1, tism.At(a.options.Clock()))
	return a.last
}

func (a *Agent) warn(err error) {
	if err != nil && a.options.Warn != nil {
		a.options.Warn(err)
	}
}
