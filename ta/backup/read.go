package backup

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/tism"
)

// maxBatch is far above any that an agent makes.
const maxBatch = 64 << 20

// Reader is a backup whose phrase and format have been found right. Its content
// can be read once.
type Reader struct {
	Manifest
	opened  *opener
	archive *tar.Reader
}

// NewReader reads the start of a backup. Reading stops when ctx ends.
func NewReader(ctx context.Context, from io.Reader, phrase keys.Phrase) (*Reader, error) {
	opened, err := newOpener(interruptible{ctx, from}, phrase)
	if err != nil {
		return nil, err
	}
	r := &Reader{opened: opened, archive: tar.NewReader(opened)}
	header, err := r.archive.Next()
	if err != nil {
		return nil, err
	}
	if header.Name != manifestName || header.Size > maxFile {
		return nil, fmt.Errorf("%w: it does not begin with its manifest", ErrDamaged)
	}
	if err := json.NewDecoder(r.archive).Decode(&r.Manifest); err != nil {
		return nil, err
	}
	return r, store.CheckFormat("the store in the backup", r.Format)
}

// sink takes the content of a backup.
type sink interface {
	rows(kv.Rows) error
	body(tism.ID, io.Reader) error
	// file is given a path that stays within a directory.
	file(string, io.Reader) error
}

func (r *Reader) readInto(s sink) error {
	for {
		header, err := r.archive.Next()
		if errors.Is(err, io.EOF) {
			_, err := io.Copy(io.Discard, r.opened)
			return err
		} else if err == nil {
			err = r.readEntry(header, s)
		}
		if err != nil {
			return err
		}
	}
}

func (r *Reader) readEntry(header *tar.Header, s sink) error {
	dir, name, _ := strings.Cut(header.Name, "/")
	top, _, _ := strings.Cut(name, "/")
	id, notBody := tism.ParseID(name)
	switch plain := header.Typeflag == tar.TypeReg; {
	case !fs.ValidPath(strings.ToValidUTF8(header.Name, "?")):
		return fmt.Errorf("the backup has the path %.200q, which leaves the directory; no umsd writes that, so do not trust it", header.Name)
	case plain && dir == rowsDir && header.Size <= maxBatch:
		rows := make(kv.Rows, header.Size)
		if _, err := io.ReadFull(r.archive, rows); err != nil {
			return err
		}
		return s.rows(rows)
	case plain && dir == bodiesDir && notBody == nil:
		return s.body(id, r.archive)
	case plain && dir == filesDir && name != "" && (!isLeftOut(top) || isUnsent(name)):
		return s.file(name, r.archive)
	}
	return fmt.Errorf("the backup has %.200q, which no umsd writes; do not trust it", header.Name)
}

// Verify reads all of the backup, which shows that it is whole and is as its server wrote it.
func (r *Reader) Verify() error { return r.readInto(nowhere{}) }

type nowhere struct{}

func (nowhere) rows(kv.Rows) error            { return nil }
func (nowhere) body(tism.ID, io.Reader) error { return nil }
func (nowhere) file(string, io.Reader) error  { return nil }

// interruptible is a reader that fails once its context has ended.
type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.from.Read(p)
}
