package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.org/ums/internal/durable"
	"example.org/ums/ua"
	"example.org/ums/ua/archive/internal/maildir"
)

// syncsAtOnce lets the file system share its commits among messages.
const syncsAtOnce = 32

// maxFileName leaves room for a suffix within the 255 bytes that file systems allow.
const maxFileName = 220

// maildirs is the Maildir++ layout: the directory is the inbox, and has a
// directory such as .Work.Clients for each other folder.
type maildirs string

func (maildirs) path(folder, suffix string) string {
	if folder == string(ua.Inbox) {
		return "."
	}
	levels := fileLevels(folder)
	for i, level := range levels {
		levels[i] = strings.ReplaceAll(level, ".", "_")
	}
	name := strings.Join(levels, ".")
	for length := len(name); len(maildir.EncodeName(name)) > maxFileName; length -= 10 {
		name = shorten(strings.Join(levels, "."), length)
	}
	// Dovecot keeps the first kind of name for homes, and an export the second for itself.
	if strings.HasPrefix(name, "~") || strings.HasPrefix(strings.ToLower(name), "ums-") {
		name = "_" + name
	}
	return "." + maildir.EncodeName(name) + suffix
}

var exportedFile = regexp.MustCompile(`^\d+\.(\w+_\d+)\.ums\b`)

// files returns the paths of a Maildir's exported messages, by key.
func (maildirs) files(dir string) (map[string]string, error) {
	files := map[string]string{}
	for _, part := range []string{"new", "cur"} {
		entries, err := os.ReadDir(filepath.Join(dir, part))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if match := exportedFile.FindStringSubmatch(entry.Name()); match != nil {
				files[match[1]] = filepath.Join(dir, part, entry.Name())
			}
		}
	}
	return files, nil
}

// prepare makes a Maildir, with a letter for each keyword, and clears away what a
// crash left in it.
func (m maildirs) prepare(dir string, f *folderExport) (maildir.Keywords, error) {
	for _, part := range maildirParts {
		if err := durable.MkdirAll(filepath.Join(dir, part)); err != nil {
			return maildir.Keywords{}, err
		}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return maildir.Keywords{}, err
	}
	defer root.Close()
	left, _ := fs.Glob(root.FS(), "tmp/"+tempName+"*")
	for _, path := range left {
		err = cmp.Or(err, root.Remove(path))
	}
	if dir != filepath.Clean(string(m)) {
		err = cmp.Or(err, root.WriteFile("maildirfolder", nil, 0o600))
	}
	known, unread := readKeywords(root, ".")
	keywords, lost := known, false
	for _, o := range f.copies {
		for _, flag := range o.flags {
			lost = !keywords.Learn(flag) || lost
		}
	}
	if lost {
		f.Watcher.Note(fmt.Sprintf("%s has more than the %d keywords that a Maildir can hold; --format mbox keeps them all", f.name, len(keywords)))
	}
	if err = cmp.Or(err, unread); err == nil && keywords != known {
		err = durable.WriteFile(filepath.Join(dir, maildir.KeywordsFile), keywords.Bytes())
	}
	return keywords, err
}

func (m maildirs) update(ctx context.Context, path string, f *folderExport) error {
	dir := filepath.Join(string(m), path)
	keywords, err := m.prepare(dir, f)
	if err != nil {
		return err
	}
	files, err := m.files(dir)
	if err != nil {
		return err
	}
	syncs, failing := errgroup.WithContext(ctx)
	syncs.SetLimit(syncsAtOnce)
	for _, o := range f.copies {
		old, there := files[o.key]
		name := fmt.Sprintf("%d.%s.ums", max(o.received.Unix(), 0), o.key)
		if there {
			name = filepath.Base(old)
		}
		switch final := filepath.Join(dir, "cur", keywords.Name(name, o.flags)); {
		case !there:
			err = f.add(failing, o, func(mail io.Reader) error { return deliver(syncs, mail, o, final) })
		case final != old:
			err = os.Rename(old, final)
			f.kept(true)
		default:
			f.kept(false)
		}
		if err != nil {
			break
		}
	}
	return cmp.Or(syncs.Wait(), err, durable.SyncDir(filepath.Join(dir, "cur")))
}

// deliver writes a file, and has it synced and then named in the background.
func deliver(syncs *errgroup.Group, mail io.Reader, o outgoing, path string) error {
	file, err := os.CreateTemp(filepath.Join(path, "../../tmp"), tempName)
	if err != nil {
		return err
	}
	if _, err := io.Copy(file, mail); err != nil {
		return errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	syncs.Go(func() error {
		if err := cmp.Or(os.Chtimes(file.Name(), o.received, o.received), file.Sync(), file.Close()); err != nil {
			return errors.Join(err, os.Remove(file.Name()))
		}
		return os.Rename(file.Name(), path)
	})
	return nil
}

func (m maildirs) drop(path string, stale func(string) bool) error {
	files, err := m.files(filepath.Join(string(m), path))
	for key, file := range files {
		if stale(key) {
			err = cmp.Or(err, os.Remove(file))
		}
	}
	return err
}
