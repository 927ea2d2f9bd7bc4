package leaving

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Where package hosted keeps an account in a data directory.
const (
	hostedDir  = "hosted"
	cacheFile  = "cache.db"
	waitingDir = "waiting"
)

// closePatience is how long an account that has been shut out may take to close.
const closePatience = 5 * time.Second

// Files are those that hosted accounts have outside the store. The agent removes them,
// since an operator's command may be on another node.
type Files struct {
	// Dir is the data directory. Copies is nil on one machine.
	Dir    string
	Copies kv.Copies
}

// Remove deletes all of an account's. It waits for the account to close, whose commits
// would otherwise reach other nodes that have no cache to put them in.
func (f Files) Remove(ctx context.Context, name keys.Name) error {
	if err := name.Check(); err != nil {
		return wire.Invalid.Wrap(err)
	}
	ctx, cancel := context.WithTimeout(ctx, closePatience)
	defer cancel()
	// This is the lock that bbolt takes.
	lock := flock.New(filepath.Join(f.Dir, hostedDir, string(name), cacheFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil && ctx.Err() != nil {
		return wire.Unavailable.Errorf("the account of %s has yet to close", name)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.remove(path.Join(hostedDir, string(name)))
}

// RemoveWaiting deletes what was set aside of the mail that could not leave an account.
func (f Files) RemoveWaiting(name keys.Name) error {
	if err := name.Check(); err != nil {
		return wire.Invalid.Wrap(err)
	}
	return f.remove(path.Join(hostedDir, string(name), waitingDir))
}

func (f Files) remove(name string) error {
	if err := os.RemoveAll(filepath.Join(f.Dir, filepath.FromSlash(name))); err != nil || f.Copies == nil {
		return err
	}
	return f.Copies.Keep(name)
}
