package view

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
)

const (
	// pieceSize bounds what one item has of a file.
	pieceSize = 512 << 10
	// maxKept bounds the names that are remembered. One that was forgotten is only logged again.
	maxKept = 4096
)

// Log is the leader's end of it; see package chain.
type Log interface {
	Write(item []byte, apply func(seq uint64) error) error
	Hold(context.Context) error
}

// Scribe is the [kv.Copies] of a leader, for one term. It is safe for concurrent use.
type Scribe struct {
	dir     fs.FS
	log     Log
	stamper stamper
	stamp   atomic.Uint64

	keeping sync.Mutex // held while files go to the log
	mu      sync.Mutex // guards kept
	// kept has what the log says of each name that was given to Keep, as far as is known.
	kept map[string]survey
}

// survey has the directories and plain files at and below a name. It is empty if that is absent.
type survey map[string]mark

// mark differs once a file has been replaced. That of a directory is zero.
type mark struct{ size, time int64 }

// NewScribe returns one for a data directory, in the cluster that has a secret.
func NewScribe(dir string, secret keys.Secret, log Log) *Scribe {
	return &Scribe{dir: os.DirFS(dir), log: log, stamper: newStamper(secret), kept: map[string]survey{}}
}

// Stamp returns the last batch of this term that has changed the store here, if any has.
func (s *Scribe) Stamp() uint64 { return s.stamp.Load() }

// Hold is that of the log, with an error for clients.
func (s *Scribe) Hold(ctx context.Context) error { return deferral(s.log.Hold(ctx)) }

func deferral(err error) error {
	if err == nil {
		return nil
	}
	return wire.Unavailable.Errorf("the server's nodes cannot take this now; try again shortly")
}

// Database is that of [kv.Copies].
func (s *Scribe) Database(name string) kv.Log { return database{s, name} }

type database struct {
	*Scribe
	name string
}

func (d database) Commit(tx *kv.Tx, local func() error) error {
	if tx.Writes() == 0 {
		return d.Hold(context.Background())
	}
	after, err := d.stamper.read(tx)
	if err != nil {
		return err
	}
	writing := tx.Writing()
	if writing.First {
		d.forget(d.name)
	}
	var failure error
	err = d.log.Write(codec.Encode(change{Name: d.name, Commit: &commit{writing, after}}), func(seq uint64) error {
		if failure = d.stamper.write(tx, seq); failure == nil {
			failure = local()
		}
		if failure == nil && d.name == store.File {
			d.stamp.Store(seq)
		}
		return failure
	})
	if failure != nil {
		return failure
	}
	return deferral(err)
}

// Keep is that of [kv.Copies].
func (s *Scribe) Keep(name string) error {
	if _, _, changed, err := s.compare(name); !changed || err != nil {
		return err
	}
	s.keeping.Lock()
	defer s.keeping.Unlock()
	was, now, changed, err := s.compare(name)
	if !changed || err != nil {
		return err
	}
	s.forget(name)
	if err := s.send(name, was, now); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.kept) >= maxKept {
		clear(s.kept)
	}
	s.kept[name] = now
	return nil
}

func (s *Scribe) compare(root string) (was, now survey, changed bool, _ error) {
	now = survey{}
	err := walk(s.dir, root, func(name string, info fs.FileInfo) error {
		if info.IsDir() || isDatabase(name) && name == root {
			now[name] = mark{}
		} else if !isDatabase(name) {
			now[name] = mark{info.Size(), info.ModTime().UnixNano()}
		}
		return nil
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	was = s.kept[root]
	return was, now, was == nil || !maps.Equal(was, now), err
}

// forget drops what is known of a name, and of those above and below it.
func (s *Scribe) forget(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.kept, func(other string, _ survey) bool {
		return within(other, name) || within(name, other)
	})
}

func (s *Scribe) send(root string, was, now survey) error {
	if len(now) == 0 {
		return s.write(change{Name: root})
	}
	var tree listing
	for _, name := range slices.Sorted(maps.Keys(now)) {
		switch {
		case isDatabase(name):
		case now[name] == mark{}:
			tree.Dirs = append(tree.Dirs, name)
		default:
			if tree.Files = append(tree.Files, name); now[name] == was[name] {
				continue
			}
			if err := s.sendFile(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	if len(tree.Dirs) == 0 {
		return nil
	}
	if max(len(tree.Dirs), len(tree.Files)) > codec.MaxElements {
		return wire.Unavailable.Errorf("too many files wait in the server's directory %s", path.Base(root))
	}
	return s.write(change{Name: root, Tree: &tree})
}

func (s *Scribe) sendFile(name string) error {
	file, err := s.dir.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	for at := int64(0); err == nil && (at == 0 || at < info.Size()); at += pieceSize {
		data := make([]byte, min(pieceSize, info.Size()-at))
		if _, err = io.ReadFull(file, data); err == nil {
			err = s.write(change{Name: name, Piece: &piece{at, data, info.Size()}})
		}
	}
	return err
}

// write logs what is so here already.
func (s *Scribe) write(c change) error {
	return deferral(s.log.Write(codec.Encode(c), func(uint64) error { return nil }))
}
