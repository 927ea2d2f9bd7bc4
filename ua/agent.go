package ua

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"sync"
	"time"

	"example.org/ums/internal/bodies"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ua/internal/cachefile"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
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
	// Founded, if set, is given a new account's recovery phrase before Join
	// forgets it. If it fails or the program dies, Join can be repeated.
	Founded func(*Agent, keys.Phrase) error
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
	self    *replica.Self
	cache   *cachefile.File
	bodies  bodies.Dir
	home    *connection

	mu      sync.Mutex // guards what follows
	warned  map[string]time.Time
	checked map[keys.Certificate]bool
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
	self, err := replica.NewSelf(ring, options.Clock)
	if err != nil {
		return nil, err
	}
	a := &Agent{
		dir: dir, options: options, self: self, home: newConnection(ring),
		cache:   cachefile.New(filepath.Join(dir, cacheFile), ring.Device),
		bodies:  bodies.Dir(filepath.Join(dir, bodiesDir)),
		checked: map[keys.Certificate]bool{},
		warned:  map[string]time.Time{},
	}
	if err := durable.MkdirAll(string(a.bodies)); err != nil {
		return nil, err
	}
	return a, a.update(func(s session) error {
		a.home.learn(s.Progress().Endpoints)
		return s.CheckFormat()
	})
}

// Close drops the connection. Everything is on disk already.
func (a *Agent) Close() { a.home.close() }

// Address returns the user's address.
func (a *Agent) Address() keys.Address { return a.self.Address() }

// Root returns the user's lasting public key.
func (a *Agent) Root() keys.Public { return a.self.Root() }

// DeviceName returns what the account calls this device.
func (a *Agent) DeviceName() string { return a.self.Name }

// SendOnly reports whether this device can do nothing but send.
func (a *Agent) SendOnly() bool { return a.self.SendOnly() }

// SetPassphrase locks the keyring, or with an empty passphrase unlocks it.
func (a *Agent) SetPassphrase(passphrase string) error {
	return a.self.Write(filepath.Join(a.dir, keyringFile), passphrase)
}

// warn passes trouble on, unless it has just done so: a long-running caller
// meets the same at every sync.
func (a *Agent) warn(err error) {
	const quiet = 10 * time.Minute
	if err == nil || a.options.Warn == nil {
		return
	}
	a.mu.Lock()
	maps.DeleteFunc(a.warned, func(_ string, when time.Time) bool { return time.Since(when) > quiet })
	_, repeat := a.warned[err.Error()]
	if !repeat {
		a.warned[err.Error()] = time.Now()
	}
	a.mu.Unlock()
	if !repeat {
		a.options.Warn(err)
	}
}
