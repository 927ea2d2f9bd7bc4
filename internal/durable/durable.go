// Package durable writes files that survive a power cut: write, sync, rename,
// sync the directory. Everything it makes is private to the user.
package durable

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// TempPattern names the files that a crash may leave behind.
const TempPattern = "*.tmp"

// WriteFile replaces the file at path with data, whole or not at all.
func WriteFile(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), TempPattern)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if _, err := file.Write(data); err != nil {
		return errors.Join(err, file.Close())
	}
	return Commit(file, path)
}

// Sync syncs a file that is not finished, or else removes it. After a failure Linux
// still shows what was written, and lets later syncs succeed without writing it.
func Sync(file *os.File) error {
	err := file.Sync()
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}

// Commit syncs and closes file, and gives it the name path.
func Commit(file *os.File, path string) error {
	if err := errors.Join(Sync(file), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// MkdirAll makes a directory and any missing parents.
func MkdirAll(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, where a directory is needed", path)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(filepath.Clean(path))
	if err := MkdirAll(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err = SyncDir(parent); err != nil {
		os.Remove(path) // Otherwise the next call would take it for durable.
	}
	return err
}

// SyncDir makes the names in a directory durable.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot sync a directory; NTFS journals names.
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
