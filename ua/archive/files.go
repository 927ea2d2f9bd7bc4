package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.org/ums/ua/archive/internal/mbox"
	"example.org/ums/ua/intake"
)

// openFile is a regular file, with its first bytes.
type openFile struct {
	*os.File
	name  string // for people
	info  fs.FileInfo
	start []byte
}

func examine(name string, file *os.File) (_ openFile, err error) {
	f := openFile{File: file, name: name}
	if f.info, err = file.Stat(); err == nil {
		f.start = make([]byte, min(sniffLength, f.info.Size()))
		_, err = io.ReadFull(io.NewSectionReader(file, 0, f.info.Size()), f.start)
	}
	if err != nil {
		file.Close()
	}
	return f, withoutPath(err)
}

// message returns the file as one message.
func (f openFile) message(folder string) intake.Message {
	return intake.Message{Name: f.name, Folder: folder, Mail: f.File, Size: f.info.Size()}
}

func (t *tree) open(path string) (openFile, error) {
	file, err := t.root.Open(path)
	if err != nil {
		return openFile{}, err
	}
	return examine(t.name(path), file)
}

// single imports a file that was named by itself.
func (r *reading) single(ctx context.Context, path string, info fs.FileInfo) error {
	refuse := func(why error) error { return &SourceError{path, withoutPath(why)} }
	if !info.Mode().IsRegular() {
		return refuse(errors.New("it is a pipe or a device; save the mail to a file first"))
	}
	file, err := os.Open(path)
	if err != nil {
		return refuse(err)
	}
	f, err := examine(path, file)
	if err != nil {
		return refuse(err)
	}
	defer f.Close()
	var named place
	if absolute, _ := filepath.Abs(path); r.Into == "" {
		named = placeOfMbox(absolute)
	}
	switch kind, err := sniff(path, f.start); {
	case err != nil:
		return refuse(err)
	case kind == notMail:
		return refuse(errNotMail)
	case kind == oneMessage:
		return r.add(ctx, f.message(r.folder(nil)))
	case kind == nothing && hasSuffix(path, ".eml"):
		return refuse(errEmpty)
	case kind == nothing:
		return r.keep(ctx, r.folder(named))
	}
	return r.mbox(ctx, f, r.folder(named), r.Into == "")
}

// placeOfMbox names the folder of an mbox file that is imported by itself.
func placeOfMbox(path string) place {
	dir, name := filepath.Dir(path), filepath.Base(path)
	switch {
	case dir == "/var/mail" || dir == "/var/spool/mail":
		return nil
	case isApples(path):
		name = filepath.Base(dir)
	}
	return place{stem(name)}
}

// isApples reports whether a file is the mail of one of Apple Mail's exports,
// each of which is a directory.
func isApples(path string) bool {
	return filepath.Base(path) == "mbox" && namedAsMbox(filepath.Dir(path))
}

// file imports a file in the directory of a place.
func (t *tree) file(ctx context.Context, path string, p place) error {
	name := filepath.Base(path)
	companion := companions.MatchString(name) && !namedAsMail(name) || strings.HasPrefix(name, "._")
	f, err := t.open(path)
	if err != nil {
		if !companion {
			t.fail(path, err)
		}
		return nil
	}
	defer f.Close()
	own := p.below(stem(name))
	if absolute, _ := filepath.Abs(f.name); isApples(absolute) {
		own = p
	}
	switch kind, err := sniff(name, f.start); {
	case kind == mboxFile && name != tempName:
		t.found = true
		return t.mbox(ctx, f, t.folderAt(path, own), true)
	case companion:
	case err != nil:
		t.fail(path, err)
	case kind == oneMessage:
		t.found = true
		return t.add(ctx, f.message(t.folder(p)))
	case kind == nothing && hasSuffix(name, ".eml"):
		t.fail(path, errEmpty)
	case kind == nothing && (namedAsMbox(name) || filepath.Ext(name) == "" || t.isIndexed(path)):
		t.found = true
		return t.keep(ctx, t.folderAt(path, own))
	case namedAsMail(name) || t.exists(path+".msf"):
		t.fail(path, errNotMail)
	default:
		t.Watcher.Note(f.name + " is passed over: it is not mail")
	}
	return nil
}

// isIndexed reports whether Thunderbird or Dovecot takes a file for a folder.
func (t *tree) isIndexed(path string) bool {
	return t.exists(path+".msf") || t.exists(filepath.Join(filepath.Dir(path), ".imap"))
}

// mbox imports an mbox file into a folder or, if it is Gmail's and may be
// sorted, into those that its labels name.
func (r *reading) mbox(ctx context.Context, f openFile, folder string, sorted bool) error {
	count := 0
	for entry, err := range mbox.Scan(f, f.info.Size()) {
		if err != nil {
			r.to.Fail(fmt.Sprintf("%s, after message %d", f.name, count), withoutPath(err))
			return nil
		}
		if r.Watcher.Progress(folder, entry.Start, f.info.Size()); entry.Void {
			continue
		}
		count++
		m := intake.Message{
			Name: fmt.Sprintf("%s, message %d", f.name, count), Folder: folder,
			Flags: entry.Flags, Received: entry.Received, Mail: entry.Open(), Size: entry.Size(),
		}
		if entry.Labels != nil {
			labelled, flags := readLabels(entry.Labels, sorted)
			if m.Flags = append(m.Flags, flags...); sorted {
				m.Folder = r.folder(labelled)
			}
		}
		if err := r.add(ctx, m); err != nil {
			return err
		}
	}
	if count == 0 {
		return r.keep(ctx, folder)
	}
	return nil
}
