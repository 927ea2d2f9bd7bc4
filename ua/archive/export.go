package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ua"
)

// Format is the form of an export.
type Format string

// The formats.
const (
	Maildir Format = "maildir"
	Mbox    Format = "mbox"
)

// ExportOptions adjust an export. Watcher and Failed must be set.
type ExportOptions struct {
	// Format is by default that of an earlier export to the directory, or else Maildir.
	Format Format
	// Folders, if any, are the only ones to export, with those below them.
	Folders []ua.Folder
	Watcher Watcher
	// Failed hears of each message that is left out.
	Failed func(name string, why error)
}

// Exported counts messages.
type Exported struct {
	Exported int `json:"exported"`
	// Present were there from an earlier export, and Updated are those of them
	// whose flags have changed.
	Present int `json:"present"`
	Updated int `json:"updated"`
	Failed  int `json:"failed"`
}

// layout is a format's way of keeping folders. A path has slashes, and starts at
// the export's directory.
type layout interface {
	// path spells a folder's name, with a suffix that tells it from others.
	path(folder, suffix string) string
	// update adds the copies that a folder lacks, and sets the flags of the rest.
	update(ctx context.Context, path string, f *folderExport) error
	// drop takes out of a folder the messages whose keys are stale.
	drop(path string, stale func(key string) bool) error
}

// exporting is one export.
type exporting struct {
	ExportOptions
	agent    *ua.Agent
	dir      string
	manifest manifest
	layout   layout
	totals   Exported
	// written has the messages that are on disk in a folder that they are now in,
	// and current the keys of each such folder, by its path.
	written map[string]bool
	current map[string]map[string]bool
}

// Export writes a device's mail to a directory that is empty, or that has an
// earlier export of the account. It removes no mail from there, except the old
// file of a message that has moved. What it counts is on disk.
func Export(ctx context.Context, agent *ua.Agent, dir string, options ExportOptions) (Exported, error) {
	e := &exporting{ExportOptions: options, agent: agent, dir: dir, written: map[string]bool{}, current: map[string]map[string]bool{}}
	folders, err := e.choose()
	if err != nil {
		return Exported{}, err
	}
	unlock, err := e.claim(agent.Address())
	if err != nil {
		return Exported{}, err
	}
	defer unlock()
	err = e.run(ctx, folders)
	return e.totals, err
}

func (e *exporting) wants(folder string) bool {
	return len(e.Folders) == 0 || slices.ContainsFunc(e.Folders, func(asked ua.Folder) bool { return isWithin(folder, asked) })
}

func isWithin(folder string, top ua.Folder) bool {
	return strings.HasPrefix(strings.ToLower(folder)+"/", strings.ToLower(string(top))+"/")
}

func (e *exporting) choose() ([]ua.FolderInfo, error) {
	all, err := e.agent.Folders()
	if err != nil {
		return nil, err
	}
	for _, asked := range e.Folders {
		if !slices.ContainsFunc(all, func(f ua.FolderInfo) bool { return isWithin(string(f.Name), asked) }) {
			return nil, fmt.Errorf("you have no folder %q; `ums folders` lists yours", asked)
		}
	}
	return slices.DeleteFunc(all, func(f ua.FolderInfo) bool {
		unused := f.Messages == 0 && f.Name != ua.Inbox && isStandard(string(f.Name)) && len(e.Folders) == 0
		return unused || !e.wants(string(f.Name))
	}), nil
}

// claim makes sure that the directory is this export's alone.
func (e *exporting) claim(account keys.Address) (unlock func(), _ error) {
	if err := durable.MkdirAll(e.dir); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(e.dir)
	if err != nil {
		return nil, err
	}
	ours := func(entry os.DirEntry) bool { return entry.Name() == manifestName || entry.Name() == lockName }
	foreign := func(entry os.DirEntry) bool { return entry.Name() != "lost+found" && entry.Name() != ".DS_Store" }
	if slices.ContainsFunc(entries, foreign) && !slices.ContainsFunc(entries, ours) {
		return nil, fmt.Errorf("%s has other files in it; export to a new or empty directory", e.dir)
	}
	lock := flock.New(filepath.Join(e.dir, lockName))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another export to %s is running; wait for it to end", e.dir)
	}
	if err := e.adopt(account); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { lock.Close() }, nil
}

func (e *exporting) adopt(account keys.Address) error {
	m, err := readManifest(os.DirFS(e.dir))
	if err != nil {
		return fmt.Errorf("%s: %w", e.dir, err)
	}
	if m.Folders == nil {
		m = manifest{Account: account, Format: cmp.Or(e.Format, Maildir), Folders: map[string]string{}}
	}
	if m.Account != account || m.Format != cmp.Or(e.Format, m.Format) {
		return fmt.Errorf("%s has an export of %s as %s; use another directory for this one", e.dir, m.Account, m.Format)
	}
	if e.manifest, e.layout = m, maildirs(e.dir); m.Format == Mbox {
		e.layout = mboxes(e.dir)
	}
	return nil
}

func (e *exporting) run(ctx context.Context, folders []ua.FolderInfo) error {
	paths := make([]string, len(folders))
	for i, folder := range folders {
		paths[i] = e.manifest.place(string(folder.Name), e.layout)
	}
	if err := e.manifest.write(e.dir); err != nil {
		return err
	}
	for i, folder := range folders {
		if err := e.folder(ctx, folder, paths[i]); err != nil {
			return fmt.Errorf("exporting %s: %w", folder.Name, err)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(e.manifest.Folders)) {
		if !e.wants(e.manifest.Folders[path]) {
			continue
		}
		moved := func(key string) bool { return e.written[messageOf(key)] && !e.current[path][key] }
		if err := cmp.Or(ctx.Err(), e.layout.drop(path, moved)); err != nil {
			return err
		}
	}
	return nil
}
