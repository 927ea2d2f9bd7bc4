package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"go.etcd.io/bbolt"

	"example.org/ums/internal/durable"
	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/tism"
)

// stagingDir is filled first. It is inside the data directory, which may be a disk of its own.
const stagingDir = "restoring.tmp"

// CheckEmpty refuses a directory that cannot be restored into. One that does not exist can.
func CheckEmpty(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); name != fsckDir && name != stagingDir {
			return fmt.Errorf("%s is not empty: it has %s; move it away, or choose another directory with --data", dir, name)
		}
	}
	return err
}

// Restore fills an empty directory, whole or not at all. Settle is given the
// whole, under another name, before any server can start on it.
func (r *Reader) Restore(dir string, settle func(staged string) error) error {
	if err := durable.MkdirAll(dir); err != nil {
		return err
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if alone, err := lock.TryLock(); err != nil {
		return err
	} else if !alone {
		return fmt.Errorf("another `umsd restore` is filling %s; wait for it", dir)
	}
	defer lock.Close()
	if err := CheckEmpty(dir); err != nil {
		return err
	}
	staged := filepath.Join(dir, stagingDir)
	if err := os.RemoveAll(staged); err != nil { // A restore that was killed has left it.
		return err
	}
	defer os.RemoveAll(staged)
	if err := r.stage(staged); err != nil {
		return err
	}
	if err := settle(staged); err != nil {
		return err
	}
	if err := Record(staged, r.Taken); err != nil {
		return err
	}
	return moveIn(staged, dir)
}

// staging is the sink of a restore.
type staging struct {
	dir string
	db  *bbolt.DB
}

func (r *Reader) stage(dir string) error {
	if err := durable.MkdirAll(string(store.BodiesIn(dir))); err != nil {
		return err
	}
	db, err := kv.Open(filepath.Join(dir, store.File), &bbolt.Options{NoSync: true, FreelistType: bbolt.FreelistMapType})
	if err != nil {
		return err
	}
	if err = r.readInto(staging{dir, db}); err == nil {
		err = db.Sync()
	}
	return errors.Join(err, db.Close())
}

func (s staging) rows(rows kv.Rows) error {
	for row, err := range rows.All() {
		if err != nil {
			return err
		}
		if id, ok := store.BodyOf(row); ok && row.Value == nil {
			if err := store.BodiesIn(s.dir).Remove(id); err != nil {
				return err
			}
		}
	}
	return rows.Load(s.db)
}

func (s staging) body(id tism.ID, content io.Reader) error {
	return create(filepath.Join(string(store.BodiesIn(s.dir)), id.String()), content)
}

func (s staging) file(name string, content io.Reader) error {
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return create(path, content)
}

func create(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = io.Copy(file, content); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// moveIn moves the store last, as no server starts without that.
func moveIn(staged, dir string) error {
	err := filepath.WalkDir(staged, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = durable.SyncDir(path)
		}
		return err
	})
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(staged)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	for _, name := range append(slices.DeleteFunc(names, func(name string) bool { return name == store.File }), store.File) {
		if err == nil {
			err = os.Rename(filepath.Join(staged, name), filepath.Join(dir, name))
		}
		if err == nil {
			err = durable.SyncDir(dir)
		}
	}
	return err
}
