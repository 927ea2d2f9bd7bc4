package drafts

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"example.org/ums/internal/durable"
	"example.org/ums/ta/wire"
)

// The bounds on an account.
const (
	// MaxOpen and MaxWaiting bound the working copies of one account, and their attachments.
	MaxOpen    = 100
	MaxWaiting = 2 * MaxAttached
	// maxEnded is how many drafts are remembered after their end.
	maxEnded = 200

	// A working copy that has been filed goes once it is unused for filedLife, or sooner if
	// room is needed. Any other goes after unfiledLife.
	filedLife   = 24 * time.Hour
	unfiledLife = 30 * 24 * time.Hour
)

// makeRoom throws away working copies that have been filed, until there is room for more
// drafts and bytes. It leaves one alone.
func (a Account) makeRoom(drafts int, bytes int64, spare Key) error {
	open := a.open()
	drafts, bytes = drafts+len(open), bytes+a.arriving
	for _, d := range open {
		bytes += d.Size()
	}
	for _, d := range open {
		helps := drafts > MaxOpen || bytes > MaxWaiting && d.Size() > 0 || time.Since(d.Saved) > filedLife
		if helps && !d.Unfiled() && d.Key != spare && a.busy[d.Key] == nil {
			if err := os.RemoveAll(a.path(d.Key, "")); err != nil {
				return err
			}
			drafts, bytes = drafts-1, bytes-d.Size()
		}
	}
	switch {
	case drafts > MaxOpen:
		return wire.Full.Errorf("%d drafts are waiting to be put in Drafts; send or discard some", MaxOpen)
	case bytes > MaxWaiting:
		return wire.Full.Errorf("unfinished mail may have %s of files in all; send or discard a draft first", humanize.IBytes(uint64(MaxWaiting)))
	}
	return nil
}

// aged is a file or folder.
type aged struct {
	path    string
	changed time.Time
}

// byAge returns what is in a directory, the newest first. What cannot be read or removed,
// here and below, is left for the next time.
func byAge(dir string) (all []aged) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			all = append(all, aged{filepath.Join(dir, entry.Name()), info.ModTime()})
		}
	}
	slices.SortFunc(all, func(a, b aged) int { return b.changed.Compare(a.changed) })
	return all
}

func (a Account) forgetEnded() {
	ended := byAge(filepath.Join(a.dir, endedDir))
	for _, old := range ended[min(len(ended), maxEnded):] {
		_ = os.RemoveAll(old.path)
	}
}

// sweep removes what has been abandoned, which takes no account's keys.
func (s *Store) sweep() {
	s.swept = time.Now()
	for _, account := range byAge(s.dir) {
		for _, draft := range slices.Concat(byAge(filepath.Join(account.path, openDir)), byAge(filepath.Join(account.path, endedDir))) {
			if time.Since(draft.changed) > unfiledLife {
				_ = os.RemoveAll(draft.path)
			}
		}
		// A crash may have cut an upload short.
		partial, _ := fs.Glob(os.DirFS(account.path), durable.TempPattern)
		for _, name := range partial {
			path := filepath.Join(account.path, name)
			if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > time.Hour {
				_ = os.Remove(path)
			}
		}
	}
}
