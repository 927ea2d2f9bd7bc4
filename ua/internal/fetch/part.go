package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"example.org/ums/ua/internal/ctxio"
	"example.org/ums/ua/internal/quest"
	"example.org/ums/ua/letter/save"
)

// part is the hidden file that a download fills. One process has it at a time.
type part struct {
	want quest.File
	file *os.File
	lock *flock.Flock
	// resumeAt is where the whole pieces of earlier runs end.
	resumeAt int64
}

func openPart(dir string, want quest.File) (*part, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fmt.Sprintf(".ums-get-%x-%d", want.SHA256[:12], want.Size))
	for _, name := range []string{path, path + ".lock"} {
		if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is in the way; remove it", name)
		}
	}
	p := &part{want: want, lock: flock.New(path + ".lock")}
	if locked, err := p.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("the file is being fetched into %s already; wait for that to end", dir)
	}
	if err := p.open(path); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *part) open(path string) (err error) {
	p.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if p.file, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return err
	}
	opened, err := p.file.Stat()
	if named, _ := os.Lstat(path); err != nil || !os.SameFile(opened, named) {
		return fmt.Errorf("%s is in the way; remove it", path)
	}
	p.resumeAt = min(opened.Size(), p.want.Size) / quest.MaxPiece * quest.MaxPiece
	return p.file.Truncate(p.resumeAt)
}

func (p *part) empty() bool {
	info, err := p.file.Stat()
	return err == nil && info.Size() == 0
}

// check hashes what is on disk, and gives [ErrCorrupt] unless it is the file.
func (p *part) check(ctx context.Context) error {
	hash := sha256.New()
	if _, err := io.Copy(hash, ctxio.Reader(ctx, io.NewSectionReader(p.file, 0, p.want.Size+1))); err != nil {
		return err
	}
	if [sha256.Size]byte(hash.Sum(nil)) != p.want.SHA256 {
		return ErrCorrupt
	}
	return nil
}

// finish puts the file on disk under a safe name that was free.
func (p *part) finish() (string, error) {
	if err := errors.Join(p.file.Sync(), p.file.Close()); err != nil {
		return "", err
	}
	return save.Rename(p.file.Name(), p.want.Name)
}

func (p *part) discard() error { return errors.Join(p.file.Close(), os.Remove(p.file.Name())) }

// close leaves what has come for a later run.
func (p *part) close() {
	p.file.Close()
	p.lock.Close()
	_ = os.Remove(p.lock.Path()) // An empty hidden file does no harm.
}
