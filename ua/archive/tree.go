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
)

// tree is the import of a file or a directory. No link leads it out of the
// directory: an operator may be reading one that a user has filled.
type tree struct {
	*reading
	root *os.Root
	// shown is the root as the user gave it.
	shown string
	// exported has the names of folders by path, if the tree is an export.
	exported map[string]string
	// found is set once anything has been imported, or has failed.
	found bool
}

func (r *reading) local(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return &SourceError{path, withoutPath(err)}
	}
	if !info.IsDir() {
		return r.single(ctx, path, info)
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return &SourceError{path, withoutPath(err)}
	}
	defer root.Close()
	t := &tree{reading: r, root: root, shown: path}
	if err := t.top(ctx); err != nil || t.found {
		return err
	}
	return &SourceError{path, errors.New("it has no mail: no Maildir, mbox or .eml file")}
}

func withoutPath(err error) error {
	if at, ok := errors.AsType[*fs.PathError](err); ok {
		return at.Err
	}
	return err
}

func (t *tree) top(ctx context.Context) error {
	m, err := readManifest(t.root.FS())
	if err != nil {
		return &SourceError{t.shown, err}
	}
	t.exported = m.Folders
	absolute, _ := filepath.Abs(t.shown)
	switch name := filepath.Base(absolute); {
	case t.exported != nil:
	case t.exists("mailboxes/INBOX/dbox-Mails"):
		return &SourceError{t.shown, errDbox}
	case t.isProfile("."):
		return t.profile(ctx, ".")
	case namedAsMbox(name) && t.Into == "":
		return t.directory(ctx, ".", place{stem(name)})
	case t.exists("maildirfolder") && strings.HasPrefix(name, ".") && t.Into == "":
		return t.directory(ctx, ".", levelsOf(name))
	}
	return t.directory(ctx, ".", nil)
}

func (t *tree) isProfile(dir string) bool { return t.exists(filepath.Join(dir, "prefs.js")) }

// profile reads Thunderbird's, which has a directory for each account.
func (t *tree) profile(ctx context.Context, dir string) error {
	for _, store := range []string{filepath.Join(dir, "Mail"), filepath.Join(dir, "ImapMail")} {
		if !t.exists(store) {
			continue
		}
		for _, account := range t.list(store) {
			if !account.IsDir() || account.Name() == "smart mailboxes" {
				continue
			}
			if err := t.directory(ctx, filepath.Join(store, account.Name()), nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tree) exists(path string) bool {
	_, err := t.root.Stat(path)
	return err == nil
}

func (t *tree) name(path string) string { return filepath.Join(t.shown, path) }

func (t *tree) fail(path string, why error) {
	t.found = true
	t.to.Fail(t.name(path), withoutPath(why))
}

// list returns the entries of a directory by name, and reports a failure to.
func (t *tree) list(dir string) []fs.DirEntry {
	file, err := t.root.Open(dir)
	if err != nil {
		t.fail(dir, err)
		return nil
	}
	defer file.Close()
	entries, err := file.ReadDir(-1)
	if err != nil {
		t.fail(dir, err)
	}
	// Shorter numbers come first, so that numbered messages stay in order.
	slices.SortFunc(entries, func(a, b fs.DirEntry) int {
		return cmp.Or(digits(a.Name())-digits(b.Name()), cmp.Compare(a.Name(), b.Name()))
	})
	return entries
}

func digits(name string) int { return len(name) - len(strings.TrimLeft(name, "0123456789")) }

// folderAt returns where the mail at a path goes.
func (t *tree) folderAt(path string, p place) string {
	if name, ok := t.exported[filepath.ToSlash(path)]; ok && (len(p) > 0 || t.Into == "") {
		levels := strings.Split(name, "/")
		for i := range levels {
			levels[i] = mendLevel(levels[i])
		}
		return t.within(strings.Join(levels, "/"))
	}
	return t.folder(p)
}

// directory imports a directory, whose own mail is that of a place.
func (t *tree) directory(ctx context.Context, dir string, p place) error {
	entries := t.list(dir)
	if t.isMaildir(dir) {
		if err := t.maildir(ctx, dir, t.folderAt(dir, p)); err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return slices.Contains(maildirParts, e.Name()) })
	}
	for i, entry := range entries {
		t.Watcher.Progress(t.folder(p), int64(i), int64(len(entries)))
		if err := cmp.Or(ctx.Err(), t.entry(ctx, dir, entry, p)); err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) entry(ctx context.Context, dir string, entry fs.DirEntry, p place) error {
	name := entry.Name()
	path := filepath.Join(dir, name)
	info, err := t.root.Stat(path)
	switch {
	case err != nil:
		if !companions.MatchString(name) {
			t.fail(path, err)
		}
	case info.Mode().IsRegular():
		return t.file(ctx, path, p)
	case !info.IsDir():
	case !entry.IsDir():
		t.Watcher.Note(t.name(path) + " is passed over: it is a link to another folder")
	case t.exported != nil && name[0] != '.':
		return t.directory(ctx, path, p.below(levelsOf(name)...))
	case name == "dbox-Mails":
		t.fail(path, errDbox)
	case strings.HasPrefix(name, ".") && !t.isMaildir(path), companionDirs.MatchString(name):
	case t.isProfile(path):
		return t.profile(ctx, path)
	default:
		return t.directory(ctx, path, p.below(levelsOf(name)...))
	}
	return nil
}
