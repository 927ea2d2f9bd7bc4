package view

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster/chain"
	"example.org/ums/ta/store"
)

// View is a follower's data directory. One goroutine may apply, beside any that write
// snapshots.
type View struct {
	dir     string
	stamper stamper
	files   databases
	// store stays open, as opening a large one is slow.
	store *opened
	// missing has the databases whose commits have found no file; see [View.Lack].
	missing map[string]bool
}

// Open takes a data directory that has a store, in the cluster that has a secret.
func Open(dir string, secret keys.Secret) (*View, error) {
	v := &View{dir: dir, stamper: newStamper(secret), files: databases{dir: dir, open: map[string]*opened{}}, missing: map[string]bool{}}
	err := checkStore(filepath.Join(dir, store.File))
	if err == nil {
		v.store, err = v.files.use(store.File, false)
	}
	if err != nil {
		return nil, err
	}
	v.store.scrubber.Want() // The last run may have ended before its sweep did.
	return v, nil
}

// Close must follow the end of all snapshots.
func (v *View) Close() error { return v.files.release(v.store) }

// Stamp returns the last batch that has changed the store.
func (v *View) Stamp() (uint64, error) { return v.store.stamp(v.stamper) }

// Scrub takes a step at wiping deleted mail from the store's free pages.
func (v *View) Scrub() error { return v.store.scrub() }

// Lack returns an [ErrAstray] while a database is missing whose commits were to be applied.
// The log may yet remove it: after a crash, or a snapshot, it is applied again over a
// directory that has seen the removal. Until then the directory has no position.
func (v *View) Lack() error {
	for name := range v.missing {
		return fmt.Errorf("%w: %s is missing", ErrAstray, name)
	}
	return nil
}

// Apply makes the batches durable here. After a failure, give them again.
func (v *View) Apply(batches []chain.Batch) error {
	pending := map[string][]numbered{}
	for _, batch := range batches {
		for _, item := range batch.Items {
			var c change
			if err := codec.DecodeLoose(item, &c); err != nil || !fs.ValidPath(c.Name) || c.Name == "." {
				return fmt.Errorf("%w: record %d has an item that cannot be read", chain.ErrBroken, batch.Seq)
			}
			if c.Commit != nil {
				pending[c.Name] = append(pending[c.Name], numbered{*c.Commit, batch.Seq})
				continue
			}
			if err := v.commitAll(pending); err != nil {
				return err
			}
			if err := v.applyFile(c); err != nil {
				return err
			}
		}
	}
	return v.commitAll(pending)
}

// commitAll empties pending, with one transaction for each database.
func (v *View) commitAll(pending map[string][]numbered) error {
	for name, commits := range pending {
		if err := v.commit(name, commits); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		delete(pending, name)
	}
	return nil
}

func (v *View) commit(name string, commits []numbered) error {
	for i, c := range slices.Backward(commits) {
		if c.First && name != store.File {
			if err := v.remove(name); err != nil {
				return err
			}
			commits = commits[i:]
			break
		}
	}
	db, err := v.files.use(name, commits[0].First)
	if errors.Is(err, fs.ErrNotExist) && !commits[0].First {
		v.missing[name] = true
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(db.commit(v.stamper, commits), v.files.release(db))
}

func (v *View) path(name string) string { return filepath.Join(v.dir, filepath.FromSlash(name)) }

func (v *View) applyFile(c change) error {
	switch {
	case c.Piece != nil:
		return c.Piece.write(v.path(c.Name))
	case c.Tree != nil:
		return v.prune(c.Name, *c.Tree)
	}
	return v.remove(c.Name)
}

// write puts a large file together in place. Nothing names it until all of it is in the log.
func (p piece) write(path string) error {
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	if int64(len(p.Data)) == p.Size {
		return durable.WriteFile(path, p.Data)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(p.Data, p.Offset)
	return errors.Join(err, file.Truncate(p.Size), file.Sync(), file.Close(), durable.SyncDir(filepath.Dir(path)))
}

// prune leaves a directory with what is listed, and its databases.
func (v *View) prune(root string, tree listing) error {
	listed := map[string]bool{}
	for _, name := range slices.Concat(tree.Dirs, tree.Files) {
		listed[name] = true
	}
	err := walk(os.DirFS(v.dir), root, func(name string, _ fs.FileInfo) error {
		if listed[name] || isDatabase(name) {
			return nil
		}
		return v.remove(name)
	})
	for _, name := range tree.Dirs {
		if err == nil && fs.ValidPath(name) {
			err = durable.MkdirAll(v.path(name))
		}
	}
	return err
}

func (v *View) remove(name string) error {
	maps.DeleteFunc(v.missing, func(other string, _ bool) bool { return within(other, name) })
	return v.files.remove(name)
}

func remove(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(os.RemoveAll(path), durable.SyncDir(filepath.Dir(path)))
}
