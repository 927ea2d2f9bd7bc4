package hosted

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
)

var errDeposed = wire.Unavailable.Errorf("this node no longer leads")

// follower is a [kv.Copies] that keeps a second directory as a cluster's follower would.
type follower struct {
	from, dir string

	mu sync.Mutex // guards what follows, and dir
	// kept has the names that were given to Keep.
	kept []string
	// deposed, once it returns true of a commit, has that one take effect here alone,
	// and all that follows refused.
	deposed func(kv.Rows) bool
	over    bool
}

func (f *follower) deposeAt(commit func(kv.Rows) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.deposed = commit
}

func (f *follower) depose() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.over = true
}

func (f *follower) keeps() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.kept)
}

func (f *follower) has(name string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, err := os.Stat(filepath.Join(f.dir, name))
	return err == nil
}

func (f *follower) Keep(name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.over {
		return errDeposed
	}
	f.kept = append(f.kept, name)
	from, to := filepath.Join(f.from, name), filepath.Join(f.dir, name)
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	info, err := os.Stat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return os.CopyFS(to, os.DirFS(from))
	}
	data, err := os.ReadFile(from)
	return errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, data, 0o600))
}

func (f *follower) Database(name string) kv.Log { return followed{f, filepath.Join(f.dir, name)} }

type followed struct {
	*follower
	path string
}

func (f followed) Commit(tx *kv.Tx, local func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.over {
		return errDeposed
	} else if tx.Writes() == 0 {
		return nil
	}
	if err := f.apply(tx.Writing()); err != nil {
		return err
	}
	if f.over = f.deposed != nil && f.deposed(tx.Writing().Rows); f.over {
		return errDeposed
	}
	return local()
}

func (f followed) apply(w kv.Writing) error {
	if w.First {
		if err := errors.Join(os.RemoveAll(f.path), os.MkdirAll(filepath.Dir(f.path), 0o700)); err != nil {
			return err
		}
	} else if _, err := os.Stat(f.path); err != nil {
		return err
	}
	db, err := kv.Open(f.path, &bbolt.Options{NoSync: true})
	if err != nil {
		return err
	}
	rows := w.Rows.With(kv.Row{Table: "log", Key: kv.Key{0}, Value: []byte("not sealed")})
	return errors.Join(rows.Load(db), db.Close())
}
