// Package bodies keeps large bodies, sealed, one file to a body.
//
// A file under a body's own name is whole and synced. One that is still
// arriving is a [Partial], which can be taken up again after a crash. No chunk
// goes in or comes out unless its hash is the one in its TISM.
package bodies

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.org/ums/internal/durable"
	"example.org/ums/tism"
)

const partialSuffix = ".part"

// Dir is the path of a directory of bodies. Several processes may share it.
type Dir string

func (d Dir) path(id tism.ID) string { return filepath.Join(string(d), id.String()) }

// Has reports whether the whole body is here.
func (d Dir) Has(id tism.ID) bool {
	_, err := os.Stat(d.path(id))
	return err == nil
}

// Chunk returns one sealed chunk of a body that is whole. A body that is absent
// gives [fs.ErrNotExist], and one that is damaged [tism.ErrChunk].
func (d Dir) Chunk(id tism.ID, envelope tism.Envelope, index int) ([]byte, error) {
	file, err := os.Open(d.path(id))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readChunk(file, envelope, index, nil)
}

// readChunk reads into buffer, if that is large enough.
func readChunk(file *os.File, envelope tism.Envelope, index int, buffer []byte) ([]byte, error) {
	if index < 0 || index >= len(envelope.Chunks) {
		return nil, fmt.Errorf("%w: there is no number %d", tism.ErrChunk, index)
	}
	if length := envelope.ChunkLength(index); cap(buffer) >= length {
		buffer = buffer[:length]
	} else {
		buffer = make([]byte, length)
	}
	if _, err := file.ReadAt(buffer, offset(index)); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w: number %d is cut short", tism.ErrChunk, index)
	} else if err != nil {
		return nil, fmt.Errorf("%w: number %d: %w", tism.ErrChunk, index, err)
	}
	return buffer, envelope.CheckChunk(index, buffer)
}

func offset(index int) int64 { return int64(index) * tism.SealedChunkSize }

// Replace writes a chunk over one that is damaged, durably, in a body that was whole.
// It makes the file again if that is gone.
func (d Dir) Replace(id tism.ID, envelope tism.Envelope, index int, data []byte) error {
	if err := envelope.CheckChunk(index, data); err != nil {
		return err
	}
	file, err := os.OpenFile(d.path(id), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, offset(index))
	return errors.Join(err, file.Sync(), file.Close(), durable.SyncDir(string(d)))
}

// Remove deletes a body, whole or partial.
func (d Dir) Remove(id tism.ID) error {
	return errors.Join(remove(d.path(id)), remove(d.path(id)+partialSuffix))
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Sweep deletes what a crash may have left: every file last written before a
// time, unless it is all or part of a body that is wanted.
func (d Dir) Sweep(before time.Time, wanted func(tism.ID) bool) error {
	files, err := os.ReadDir(string(d))
	for _, file := range files {
		id, notBody := tism.ParseID(strings.TrimSuffix(file.Name(), partialSuffix))
		temporary, _ := filepath.Match(durable.TempPattern, file.Name())
		if notBody != nil && !temporary || notBody == nil && wanted(id) {
			continue
		}
		if info, gone := file.Info(); gone == nil && info.ModTime().Before(before) {
			err = errors.Join(err, remove(filepath.Join(string(d), file.Name())))
		}
	}
	return err
}

// Spool takes the chunks of a body that is being sealed, and so has no ID yet.
// It makes no file until something is written.
type Spool struct {
	dir  Dir
	file *os.File
}

// Spool starts a body. Call Discard when done, whether or not it was kept.
func (d Dir) Spool() *Spool { return &Spool{dir: d} }

func (s *Spool) Write(p []byte) (int, error) {
	if s.file == nil {
		file, err := os.CreateTemp(string(s.dir), durable.TempPattern)
		if err != nil {
			return 0, err
		}
		s.file = file
	}
	return s.file.Write(p)
}

// Keep makes what was written the body of id.
func (s *Spool) Keep(id tism.ID) error {
	if s.file == nil {
		return nil
	}
	return durable.Commit(s.file, s.dir.path(id))
}

// Discard deletes what was written, unless it was kept.
func (s *Spool) Discard() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
}
