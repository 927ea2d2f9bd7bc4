package drafts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/desk"
)

const (
	sealLabel keys.Label = "web drafts"
	// An account's directory has a folder for each open draft, and one for each that has
	// ended. Either has a record, and the former its attachments too.
	openDir, endedDir, recordFile = "open", "ended", "record"
)

// ErrNone says that a key has no working copy.
var ErrNone = wire.NotFound.Errorf("this draft is no longer here; look in Drafts")

// Store has the working copies of all accounts. It is safe for concurrent use.
type Store struct {
	dir string

	mu       sync.Mutex // guards what follows
	accounts map[string]*shared
	swept    time.Time
}

// NewStore returns the store in a directory, which is made when it is needed.
func NewStore(dir string) *Store { return &Store{dir: dir, accounts: map[string]*shared{}} }

// shared is what the requests of one account have in common.
type shared struct {
	mu sync.Mutex // guards what follows, and the account's records
	// arriving is the room that uploads have been promised.
	arriving int64
	// busy has the drafts that are being filed or ended, each with what is closed afterwards.
	busy map[Key]chan struct{}
	// ending has those of them that take no more changes.
	ending map[Key]bool
}

// Account is one account's part of a store, for one request.
type Account struct {
	*shared
	desk   *desk.Desk
	dir    string
	secret keys.Secret
}

// Of returns the part for an open account.
func (s *Store) Of(d *desk.Desk) Account {
	secret := d.Secret(sealLabel)
	name := secret.Commit(sealLabel).String()
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.swept) > time.Hour {
		s.sweep()
	}
	if s.accounts[name] == nil {
		s.accounts[name] = &shared{busy: map[Key]chan struct{}{}, ending: map[Key]bool{}}
	}
	return Account{s.accounts[name], d, filepath.Join(s.dir, name), secret}
}

func (a Account) path(key Key, name string) string {
	return filepath.Join(a.dir, openDir, string(key), name)
}

// Get returns a working copy, or what is left of one that has ended, or [ErrNone].
func (a Account) Get(key Key) (Draft, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.read(key)
}

func (a Account) read(key Key) (d Draft, _ error) {
	sealed, err := os.ReadFile(filepath.Join(a.dir, endedDir, string(key), recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		sealed, err = os.ReadFile(a.path(key, recordFile))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return d, ErrNone
	} else if err != nil {
		return d, err
	}
	plain, err := a.secret.Cipher(sealLabel).Open(sealed, []byte(key))
	if err != nil {
		return d, fmt.Errorf("its working copy is damaged: %w", ErrNone)
	}
	return d, codec.DecodeLoose(plain, &d)
}

func (a Account) write(d Draft) error {
	dir := a.path(d.Key, "")
	if d.End != nil {
		dir = filepath.Join(a.dir, endedDir, string(d.Key))
	}
	if err := durable.MkdirAll(dir); err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(dir, recordFile), a.secret.Cipher(sealLabel).Seal(codec.Encode(d), []byte(d.Key)))
}

// change rewrites a working copy that has not ended.
func (a Account) change(key Key, change func(*Draft) error) (Draft, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	d, err := a.read(key)
	if err == nil && d.End != nil {
		err = errEnded
	}
	if err == nil {
		err = change(&d)
	}
	if err != nil {
		return d, err
	}
	return d, a.write(d)
}

var errEnded = wire.Closed.Errorf("this draft has been sent or discarded")

// Open returns the working copies that have not ended, the one saved longest ago first.
func (a Account) Open() []Draft {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.open()
}

func (a Account) open() (all []Draft) {
	entries, _ := os.ReadDir(filepath.Join(a.dir, openDir)) // There is none before the first draft.
	for _, entry := range entries {
		if d, err := a.read(Key(entry.Name())); err == nil && d.End == nil {
			all = append(all, d)
		}
	}
	slices.SortFunc(all, func(a, b Draft) int { return a.Saved.Compare(b.Saved) })
	return all
}

// KeyFor returns the key of the working copy of a message in the Drafts folder, whether it
// has one yet or not.
func (a Account) KeyFor(message tism.ID) Key {
	for _, d := range a.Open() {
		if slices.Contains(d.Copies, message) {
			return d.Key
		}
	}
	return KeyOf(message.String())
}

// occupy waits until nothing else is filing or ending a draft.
func (a Account) occupy(ctx context.Context, key Key, ending bool) (release func(), _ error) {
	a.mu.Lock()
	for a.busy[key] != nil {
		other := a.busy[key]
		a.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		a.mu.Lock()
	}
	defer a.mu.Unlock()
	done := make(chan struct{})
	a.busy[key], a.ending[key] = done, ending
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.busy, key)
		delete(a.ending, key)
		close(done)
	}, nil
}
