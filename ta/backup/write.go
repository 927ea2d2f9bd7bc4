package backup

import (
	"archive/tar"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// Job is a backup that is to be written.
type Job struct {
	// Manifest lacks only the format.
	Manifest
	Dir  string
	Keys Keys
	// Agent is the operator's way in to the agent of Dir.
	Agent wire.Caller
	// Named has the files that the settings name, wherever they are.
	Named []string
	// Warn is told of what is left out, and should not have been.
	Warn func(error)
}

// ErrFlawed marks a warning of damage to the server's data, which the backup then shares.
var ErrFlawed = errors.New("run `umsd check --mend`, and keep your earlier backups")

// writer is a job under way.
type writer struct {
	Job
	ctx     context.Context
	archive *tar.Writer
	request wire.DumpRequest
	// crated is set if the agent must be asked for bodies.
	crated bool
	// absent has the bodies whose rows have been written and whose files were not there.
	absent map[tism.ID]bool
	// unsound counts the rows that do not fit their checksums, and unreadable the
	// files of which the disk has refused a part.
	unsound, unreadable int
	// block is for copying files.
	block []byte
}

// Write writes a backup. After a failure, what it has written reads as cut short.
func Write(ctx context.Context, to io.Writer, job Job) error {
	w := &writer{Job: job, ctx: ctx, absent: map[tism.ID]bool{}, block: make([]byte, 32<<10)}
	rand.Read(w.request.Session[:])
	defer w.hangUp()
	rows, exact, err := w.nextBatch()
	if err != nil {
		return err
	}
	sealed, err := newSealer(to, job.Keys)
	if err != nil {
		return err
	}
	w.archive = tar.NewWriter(sealed)
	manifest, err := json.Marshal(w.Manifest)
	for _, step := range []func() error{
		func() error { return w.add(manifestName, manifest) },
		w.addFiles,
		w.addUnsent,
		func() error { return w.addStore(rows, exact) },
		w.archive.Close,
		sealed.Close,
	} {
		if err == nil {
			err = step()
		}
	}
	return err
}

// hangUp frees the agent's memory now. It would do that by itself in the end.
func (w *writer) hangUp() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), 5*time.Second)
	defer cancel()
	_, _ = wire.Dump.Call(ctx, w.Agent, wire.DumpRequest{Session: w.request.Session})
}

func (w *writer) nextBatch() (rows kv.Rows, exact bool, _ error) {
	for w.request.Batch++; w.ctx.Err() == nil; {
		w.request.Offset = len(rows)
		piece, err := wire.Dump.Call(w.ctx, w.Agent, w.request)
		if err != nil {
			return nil, false, fmt.Errorf("reading the store: %w", err)
		}
		if rows, w.Format, w.crated = append(rows, piece.Data...), piece.Format, piece.Crated; !piece.More {
			return rows, piece.Exact, nil
		}
	}
	return nil, false, w.ctx.Err()
}

// addStore goes on until it has the store as it was at one moment, with its bodies.
// The agent deletes a body only after its row, so if one is not there, the next
// exact batch says that it is not needed, unless it has really been lost.
func (w *writer) addStore(rows kv.Rows, exact bool) error {
	for {
		missed, err := w.addBatch(rows)
		if err != nil {
			return err
		}
		if exact && !missed {
			break
		}
		if rows, exact, err = w.nextBatch(); err != nil {
			return err
		}
	}
	if w.unsound > 0 {
		w.Warn(fmt.Errorf("rows of the store are damaged, %d in all, and are so in the backup; %w", w.unsound, ErrFlawed))
	}
	if len(w.absent) > 0 {
		w.Warn(fmt.Errorf("large bodies, or parts of them, are missing from the server, %d in all, and so from the backup; %w", len(w.absent), ErrFlawed))
	}
	if w.unreadable > 0 {
		w.Warn(fmt.Errorf("the disk cannot read all of some messages, %d in all, and the backup has the rest of them; %w", w.unreadable, ErrFlawed))
	}
	return nil
}

// addBatch adds rows and the bodies that they name, and reports whether any of those was absent.
func (w *writer) addBatch(rows kv.Rows) (missed bool, _ error) {
	if err := w.add(path.Join(rowsDir, strconv.Itoa(w.request.Batch)), rows); err != nil {
		return false, err
	}
	for row, err := range rows.All() {
		if !row.Sound() {
			w.unsound++
		}
		id, ok := store.BodyOf(row)
		if delete(w.absent, id); ok && row.Value != nil {
			err = w.addBody(id)
		}
		if errors.Is(err, fs.ErrNotExist) {
			w.absent[id], missed = true, true
		} else if err != nil {
			return false, err
		}
	}
	return missed, nil
}

func (w *writer) addBody(id tism.ID) error {
	name := path.Join(bodiesDir, id.String())
	if w.crated {
		return w.fetch(name, id)
	}
	return w.stream(name, filepath.Join(string(store.BodiesIn(w.Dir)), id.String()))
}

// stream adds a file that is never written again, and so is whole once it is open. Zeros
// stand for what cannot be read: one bad sector must not keep the rest of a failing disk
// from being saved, and hashes show the loss afterwards.
func (w *writer) stream(name, from string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	whole := true
	err = w.begin(name, info.Size())
	for at := int64(0); err == nil && at < info.Size(); at += int64(len(w.block)) {
		block := w.block[:min(int64(len(w.block)), info.Size()-at)]
		if n, failure := file.ReadAt(block, at); failure != nil {
			clear(block[n:])
			whole = false
		}
		if err = w.ctx.Err(); err == nil {
			_, err = w.archive.Write(block)
		}
	}
	if !whole {
		w.unreadable++
	}
	return err
}

func (w *writer) begin(name string, size int64) error {
	return w.archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o600})
}

func (w *writer) add(name string, content []byte) error {
	err := w.begin(name, int64(len(content)))
	if err == nil {
		_, err = w.archive.Write(content)
	}
	return err
}
