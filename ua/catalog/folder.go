package catalog

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"syscall"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/quest"
)

// MaxFiles bounds the files of a folder.
const MaxFiles = 100_000

// FolderOptions are the settings of a [Folder].
type FolderOptions struct {
	// Private is a directory that is never offered, nor anything in it: the profile.
	Private string
	// Warn hears of files that are left out.
	Warn func(error)
}

// Folder offers the regular files in and below a directory, except hidden ones.
//
// It serves nothing else. Askers name content by its hash, never by a path; links are
// not followed; and each read checks that it has the very file that was hashed.
type Folder struct {
	holdings
	root    *os.Root
	private fs.FileInfo
	byHash  atomic.Pointer[map[[sha256.Size]byte][]*entry]

	// What follows belongs to the goroutine that follows the folder.
	warnings warnings
	byPath   map[string]*entry
}

var _ quest.Files = (*Folder)(nil)

// OpenFolder reads and hashes the files of a directory, for which ctx allows the time.
func OpenFolder(ctx context.Context, dir string, options FolderOptions) (*Folder, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; offer the folder that it is in, or its rows with --catalog", dir)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{root: root, warnings: warnings{warn: options.Warn}}
	if err = f.keepOut(options.Private); err == nil {
		err = f.scan(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	f.follow(func(ctx context.Context) {
		if err := f.scan(ctx); err != nil && ctx.Err() == nil {
			f.warnings.report(fmt.Sprintf("%v; until that is mended, new files are not offered", err))
		}
	})
	return f, nil
}

func (f *Folder) keepOut(private string) (err error) {
	if private == "" {
		return nil
	}
	if f.private, err = os.Stat(private); err != nil {
		return err
	}
	var below fs.FileInfo
	for path := f.root.Name(); ; path += "/.." {
		info, _ := os.Stat(path)
		if info == nil || os.SameFile(info, below) {
			return nil
		}
		if below = info; os.SameFile(info, f.private) {
			return fmt.Errorf("%s is part of your profile, which has your keys; offer another folder", f.root.Name())
		}
	}
}

// Close stops following the folder, and serving from it.
func (f *Folder) Close() error {
	f.stop()
	return f.root.Close()
}

// ReadFile fills piece from an offset in the file with a hash.
func (f *Folder) ReadFile(_ context.Context, sum [sha256.Size]byte, offset int64, piece []byte) error {
	for _, e := range (*f.byHash.Load())[sum] {
		if offset < 0 || offset > e.info.Size()-int64(len(piece)) {
			return wire.Invalid.Errorf("the piece is not within the file")
		}
		err := f.read(e, func(file *os.File) error {
			_, err := io.ReadFull(io.NewSectionReader(file, offset, int64(len(piece))), piece)
			return err
		})
		if err == nil {
			return nil
		}
	}
	return wire.NotFound.Errorf("no file has that hash now")
}

var errChanged = errors.New("it has changed")

// read hands use an entry's file, and fails unless that was the same before and after.
func (f *Folder) read(e *entry, use func(*os.File) error) error {
	// Opening must not wait, should a pipe have taken the file's place.
	file, err := f.root.OpenFile(e.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	same := func() bool {
		info, err := file.Stat()
		return err == nil && unchanged(e.info, info)
	}
	if !same() {
		return errChanged
	}
	if err = use(file); !same() {
		return errChanged
	}
	return err
}
