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
	"slices"
	"strings"

	"example.org/ums/internal/durable"
	"example.org/ums/ua/archive/internal/mbox"
)

// mboxes is the layout with a file such as Work/Clients.mbox for each folder. A
// file is replaced whole, so a crash leaves either the old one or the new.
type mboxes string

func (mboxes) path(folder, suffix string) string {
	levels := fileLevels(folder)
	for i, level := range levels {
		if len(level) > maxFileName {
			level = shorten(level, maxFileName)
		}
		// No directory may be hidden, lead upwards, or have the name of a file.
		if strings.HasPrefix(level, ".") || namedAsMbox(level) {
			level = strings.ReplaceAll(level, ".", "_")
		}
		if !filepath.IsLocal(level) || slices.Contains(maildirParts, level) && i < len(levels)-1 {
			level += "_"
		}
		levels[i] = level
	}
	return strings.Join(levels, "/") + suffix + ".mbox"
}

// held is an mbox as an earlier export left it.
type held struct {
	file    *os.File // nil if there is none
	entries []mbox.Entry
}

func (h held) close() {
	if h.file != nil {
		h.file.Close()
	}
}

func (m mboxes) read(path string) (h held, _ error) {
	name := filepath.Join(string(m), path)
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	} else if err != nil {
		return h, err
	}
	f, err := examine(name, file)
	if err != nil {
		return h, err
	}
	if h.file = file; len(f.start) > 0 && !mbox.Starts(f.start) {
		return h, fmt.Errorf("%s is no longer an mbox; move it away", name)
	}
	for entry, err := range mbox.Scan(file, f.info.Size()) {
		if err != nil {
			return h, err
		}
		h.entries = append(h.entries, entry)
	}
	return h, nil
}

// replace puts what fill writes in the place of an mbox: old entries, and copies.
func (m mboxes) replace(path string, old held, copies []outgoing, fill func(*mbox.Writer) error) error {
	final := filepath.Join(string(m), path)
	if err := durable.MkdirAll(filepath.Dir(final)); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(string(m), tempName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	var flags []string
	for _, entry := range old.entries {
		flags = append(flags, entry.Flags...)
	}
	for _, o := range copies {
		flags = append(flags, o.flags...)
	}
	w := mbox.NewWriter(file, flags)
	if err := cmp.Or(fill(w), w.Flush()); err != nil {
		return errors.Join(err, file.Close())
	}
	old.close() // Windows replaces no open file.
	return durable.Commit(file, final)
}

func sameFlags(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func (m mboxes) update(ctx context.Context, path string, f *folderExport) error {
	old, err := m.read(path)
	defer old.close()
	if err != nil {
		return err
	}
	had := map[string][]string{}
	for _, entry := range old.entries {
		had[entry.Key] = entry.Flags
	}
	var absent []outgoing
	changed := map[string]outgoing{}
	for _, o := range f.copies {
		flags, there := had[o.key]
		if !there {
			absent = append(absent, o)
			continue
		}
		same := sameFlags(flags, o.flags)
		if f.kept(!same); !same {
			changed[o.key] = o
		}
	}
	if old.file != nil && len(absent)+len(changed) == 0 {
		return nil
	}
	return m.replace(path, old, f.copies, func(w *mbox.Writer) (err error) {
		for _, entry := range old.entries {
			if o, ok := changed[entry.Key]; ok {
				err = w.Add(o.key, o.flags, o.received, entry.Open())
			} else {
				err = w.Keep(entry)
			}
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
		}
		for _, o := range absent {
			if err := f.add(ctx, o, func(mail io.Reader) error { return w.Add(o.key, o.flags, o.received, mail) }); err != nil {
				return err
			}
		}
		return nil
	})
}

func (m mboxes) drop(path string, stale func(string) bool) error {
	old, err := m.read(path)
	defer old.close()
	count := len(old.entries)
	old.entries = slices.DeleteFunc(old.entries, func(entry mbox.Entry) bool { return stale(entry.Key) })
	if err != nil || len(old.entries) == count {
		return err
	}
	return m.replace(path, old, nil, func(w *mbox.Writer) error {
		for _, entry := range old.entries {
			if err := w.Keep(entry); err != nil {
				return err
			}
		}
		return nil
	})
}
