package backup

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.org/ums/internal/durable"
	"example.org/ums/ta/store"
)

// maxFile bounds a file other than a body. None of the server's comes near it.
const maxFile = 16 << 20

// fsckDir is at the top of a file system, and is root's.
const fsckDir = "lost+found"

// hostedDir has a directory for each hosted account. Of that, only unsentDirs are copied:
// the mail that waits to leave it, and the large bodies of such mail.
const hostedDir = "hosted"

var unsentDirs = []string{"waiting", "bodies"}

func isUnsent(name string) bool {
	parts := strings.Split(name, "/")
	return len(parts) == 4 && parts[0] == hostedDir && slices.Contains(unsentDirs, parts[2])
}

// leftOut matches the names, at the top of a data directory, that are not copied as files.
var leftOut = []string{
	store.File + "*", filepath.Base(string(store.BodiesIn(""))), // These come by the rows.
	hostedDir, "acting-*", // Caches, whose numbering of messages must not come back.
	"web",              // A restore must not bring back the sessions of those who have logged out.
	"cluster", "nodes", // A backup of a cluster is restored as one machine.
	"umsd.address", store.ReserveFile, lastFile, fsckDir, durable.TempPattern,
}

func isLeftOut(name string) bool {
	return slices.ContainsFunc(leftOut, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, name)
		return matches
	})
}

// Place returns where, within a data directory, a restore puts a file that the settings
// name. One from outside the directory does not go back there.
func Place(dir, named string) string {
	dir, _ = filepath.Abs(dir)
	named, _ = filepath.Abs(named)
	if within, err := filepath.Rel(dir, named); err == nil && filepath.IsLocal(within) {
		return within
	}
	return filepath.Join("outside", named)
}

// addFiles adds those that the settings name, and all the rest of the data directory.
func (w *writer) addFiles() error {
	added := map[string]bool{}
	for _, named := range w.Named {
		place := Place(w.Dir, named)
		if content, err := readSmall(named); err != nil {
			w.Warn(fmt.Errorf("the backup lacks a file that the settings name: %w", err))
		} else if !added[place] {
			if err := w.add(path.Join(filesDir, place), content); err != nil {
				return err
			}
			added[place] = true
		}
	}
	return fs.WalkDir(os.DirFS(w.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch temporary, _ := path.Match(durable.TempPattern, path.Base(name)); {
		case isLeftOut(name) && entry != nil && entry.IsDir():
			return fs.SkipDir
		case isLeftOut(name), temporary, added[name], errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return fmt.Errorf("in %s: %w", w.Dir, err)
		case entry.IsDir():
			return nil
		}
		switch content, err := readSmall(filepath.Join(w.Dir, name)); {
		case errors.Is(err, fs.ErrNotExist), bytes.HasPrefix(content, []byte(magic)):
			return nil
		case errors.Is(err, errForeign):
			w.Warn(fmt.Errorf("left out of the backup: %w", err))
			return nil
		case err != nil:
			return err
		default:
			return w.add(path.Join(filesDir, name), content)
		}
	})
}

// addUnsent must precede the store's last batch. What leaves an account meanwhile is then
// in one or the other.
func (w *writer) addUnsent() error {
	for _, account := range w.Waiting {
		for _, kind := range unsentDirs {
			dir := path.Join(hostedDir, string(account), kind)
			files, err := os.ReadDir(filepath.Join(w.Dir, dir))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			for _, file := range files {
				if path.Ext(file.Name()) != "" { // It is not whole yet.
					continue
				}
				name := path.Join(dir, file.Name())
				if err := w.stream(path.Join(filesDir, name), filepath.Join(w.Dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
			}
		}
	}
	return nil
}

var errForeign = errors.New("is not a plain file of up to 16 MiB")

// readSmall follows a symbolic link, such as those by which certificates are renewed.
// Of a file that is too large it returns the start.
func readSmall(name string) ([]byte, error) {
	if info, err := os.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s %w", name, errForeign)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(content) > maxFile {
		err = fmt.Errorf("%s %w", name, errForeign)
	}
	return content, err
}

// IsBackup reports whether a file begins as a backup does, or is empty.
func IsBackup(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	return err == nil && bytes.HasPrefix([]byte(magic), start)
}
