package archive

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.org/ums/ua/archive/internal/maildir"
)

var maildirParts = []string{"cur", "new", "tmp"}

// isMaildir allows for parts that are missing, as empty directories often are
// from a copy. A folder that is merely called "new" has other files.
func (t *tree) isMaildir(dir string) bool {
	has := func(part string) bool {
		info, err := t.root.Lstat(filepath.Join(dir, part))
		return err == nil && info.IsDir()
	}
	delivered := func(e fs.DirEntry) bool { return !e.IsDir() && digits(e.Name()) > 0 }
	return has("cur") || has("new") && (has("tmp") || slices.ContainsFunc(t.list(filepath.Join(dir, "new")), delivered))
}

// delivery is a file of a Maildir, whose time of change is that of its arrival.
type delivery struct {
	path     string
	received time.Time
}

// deliveries returns the messages of a Maildir in order of arrival.
func (t *tree) deliveries(dir string) (all []delivery) {
	for _, part := range []string{"new", "cur"} {
		if _, err := t.root.Lstat(filepath.Join(dir, part)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		for _, entry := range t.list(filepath.Join(dir, part)) {
			path := filepath.Join(dir, part, entry.Name())
			if strings.HasPrefix(entry.Name(), ".") {
				continue
			}
			info, err := entry.Info()
			if err == nil && info.Mode()&fs.ModeSymlink != 0 {
				info, err = t.root.Stat(path)
			}
			if err == nil && !info.Mode().IsRegular() {
				err = errors.New("it is not a file")
			}
			if err != nil {
				t.fail(path, err)
			} else {
				all = append(all, delivery{path, info.ModTime()})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b delivery) int { return a.received.Compare(b.received) })
	return all
}

func (t *tree) maildir(ctx context.Context, dir, folder string) error {
	t.found = true
	keywords, err := readKeywords(t.root, dir)
	if err != nil {
		t.fail(filepath.Join(dir, maildir.KeywordsFile), err)
	}
	all := t.deliveries(dir)
	if len(all) == 0 {
		return t.keep(ctx, folder)
	}
	for i, d := range all {
		t.Watcher.Progress(folder, int64(i), int64(len(all)))
		if err := cmp.Or(ctx.Err(), t.delivery(ctx, d, folder, keywords.Flags(filepath.Base(d.path)))); err != nil {
			return err
		}
	}
	return nil
}

// delivery imports a file however odd it looks, since it was delivered as mail.
func (t *tree) delivery(ctx context.Context, d delivery, folder string, flags []string) error {
	f, err := t.open(d.path)
	if err != nil {
		t.fail(d.path, err)
		return nil
	}
	defer f.Close()
	// An export has only what ums held, whatever that looks like.
	if err := whyUnread("", f.start); err != nil && t.exported == nil {
		t.fail(d.path, err)
		return nil
	}
	m := f.message(folder)
	m.Flags, m.Received = flags, d.received
	return t.add(ctx, m)
}

func readKeywords(root *os.Root, dir string) (maildir.Keywords, error) {
	path := filepath.Join(dir, maildir.KeywordsFile)
	if info, err := root.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return maildir.Keywords{}, nil
	}
	file, err := root.Open(path)
	if err != nil {
		return maildir.Keywords{}, err
	}
	defer file.Close()
	return maildir.ReadKeywords(file)
}
