package ua

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/about"
	"example.org/ums/ua/internal/aliases"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/enrol"
	"example.org/ums/ua/internal/following"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/named"
	"example.org/ums/ua/internal/records"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/talk"
	"example.org/ums/ua/internal/watch"
)

const keyringFile = enrol.KeyringFile

// Errors that a program may want to tell apart.
var (
	// ErrNoProfile marks a directory in which no device has been enrolled.
	ErrNoProfile = errors.New("no account")
	// ErrLocked means that the keyring has a passphrase, and none was offered.
	ErrLocked = keyring.ErrLocked
	// ErrPassphrase means that the wrong one was.
	ErrPassphrase = keyring.ErrPassphrase
	// ErrSendOnly is what a device that may only send says to all else.
	ErrSendOnly = device.ErrSendOnly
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
	dir    string
	device *device.Device
	self   *replica.Self
	talk   talk.Talk
	// options are for the agent that takes its place after a move.
	options Options
	// strategy is that of the messages that it seals.
	strategy tism.Routine
}

// Open opens a profile. It does not connect until something needs it to.
func Open(dir string, options Options) (*Agent, error) {
	if options.Passphrase != nil {
		options.Passphrase = sync.OnceValues(options.Passphrase) // A move rewrites the keyring.
	}
	ring, err := readKeyring(dir, options)
	if err != nil {
		return nil, err
	}
	return start(device.Config{Dir: dir, Ring: ring}, options)
}

func readKeyring(dir string, options Options) (keyring.Ring, error) {
	ring, err := keyring.Read(filepath.Join(dir, keyringFile), options.Passphrase)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ring, fmt.Errorf("%w in the profile %s; start with `ums join LINK` or `ums recover`", ErrNoProfile, dir)
	case ring.Joining != nil:
		return ring, fmt.Errorf("%w in the profile %s: joining was interrupted; repeat that command", ErrNoProfile, dir)
	}
	return ring, err
}

// OpenHosted opens an agent in its server's own process, for package hosted. Its
// keys are only in memory, and no other agent can open its sealed cache until Close.
func OpenHosted(config device.Config, options Options) (*Agent, error) { return start(config, options) }

func start(config device.Config, options Options) (*Agent, error) {
	config.Progress, config.Warn, config.Clock = options.Progress, options.Warn, options.Clock
	d, err := device.Open(config)
	if err != nil {
		return nil, err
	}
	d.Govern = func(ctx context.Context) error {
		if err := following.Announce(d); err != nil {
			return err
		}
		if err := named.Tend(ctx, d); err != nil {
			return err
		}
		if err := aliases.Tend(ctx, d); err != nil {
			return err
		}
		return records.Carry(ctx, d)
	}
	d.Aliases = device.Aliases{Find: aliases.Find, Follow: aliases.Follow}
	d.Moves = device.Moves{Card: following.Card, Inquire: following.Inquire}
	d.Alert = func(ctx context.Context, thorough bool) error { return watch.Alert(ctx, d, watch.Pace(thorough)) }
	d.Notes = device.Notes{Collect: about.Collect, Carry: about.Carry}
	return &Agent{dir: config.Dir, device: d, self: d.Self, talk: talk.New(d), options: options}, nil
}

// ChatOnly tells a hosted agent whether it is wanted for conversations alone, and reports
// whether that is a change. While it is, its folders go without the new posts of rooms on
// its own server; they catch up afterwards.
func (a *Agent) ChatOnly(only bool) (changed bool) { return a.device.ChatOnly(only) }

// Close drops the connection. Everything is on disk already.
func (a *Agent) Close() { a.device.Close() }

// Address returns the user's address.
func (a *Agent) Address() keys.Address { return a.self.Address() }

// Root returns the user's lasting public key.
func (a *Agent) Root() keys.Public { return a.self.Root() }

// Generation counts the sets of keys that the user has had, as this device knows.
func (a *Agent) Generation() keys.Generation { return a.self.Generation() }

// DeviceName returns what the account calls this device.
func (a *Agent) DeviceName() string { return a.self.Name }

// SendOnly reports whether this device can do nothing but send.
func (a *Agent) SendOnly() bool { return a.self.SendOnly() }

// SetPassphrase locks the keyring, or with an empty passphrase unlocks it.
func (a *Agent) SetPassphrase(passphrase string) error {
	return a.self.Write(filepath.Join(a.dir, keyringFile), passphrase)
}
