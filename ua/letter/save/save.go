// Package save puts a stranger's file on disk, under a name that is safe and over nothing.
package save

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"example.org/ums/internal/durable"
)

// maxCounted bounds the numbers tried in order for a name that is taken. Later
// ones are random, or a message full of one name would take quadratic time.
const maxCounted = 200

// File writes content to a new file in dir, which it makes if need be, and
// returns the file's path. The name is first made safe: it loses any directory,
// control and bidirectional characters, leading dots and dashes, and length
// beyond 255 bytes. If it is taken, even by a link, " (2)" or a higher number
// goes before the extension.
//
// The file is private to the user and on disk when File returns. It gets its
// name only once it is whole, and a failure leaves nothing behind.
func File(dir, name string, content io.Reader) (path string, err error) {
	path, err = write(cmp.Or(dir, "."), safeName(name), content)
	if err != nil {
		return "", fmt.Errorf("saving %q: %w", name, err)
	}
	return path, nil
}

func write(dir string, name fileName, content io.Reader) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	temp, err := writeTemp(dir, content)
	if err != nil {
		return "", err
	}
	path, err := rename(temp, name)
	if err != nil {
		_ = os.Remove(temp) // It is gone already if only the sync failed.
	}
	return path, err
}

// Rename gives a file that is on disk a stranger's name in the same directory, made
// safe and new as by [File], and returns its path.
func Rename(path, name string) (string, error) { return rename(path, safeName(name)) }

func rename(temp string, name fileName) (string, error) {
	dir := filepath.Dir(temp)
	path, err := reserve(dir, name)
	if err != nil {
		return "", err
	}
	if err := os.Rename(temp, path); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	if err := durable.SyncDir(dir); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}

// writeTemp puts content on disk under a hidden name, which no safe name is.
func writeTemp(dir string, content io.Reader) (string, error) {
	file, err := os.CreateTemp(dir, ".saving-*")
	if err != nil {
		return "", err
	}
	if _, err = io.Copy(file, content); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// reserve makes an empty file under the first free form of name. A rename may
// then replace it, on file systems without hard links too.
func reserve(dir string, name fileName) (string, error) {
	suffix := ""
	for n := 2; ; n++ {
		path := filepath.Join(dir, name.with(suffix))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return path, file.Close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		if suffix = fmt.Sprintf(" (%d)", n); n > maxCounted {
			suffix = fmt.Sprintf(" (%d)", rand.Uint32())
		}
	}
}
