package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// outgoing is a copy to export.
type outgoing struct {
	// key names it in its folder, on any device: its message, and which copy of that.
	key      string
	message  tism.ID
	flags    []string
	received time.Time
}

func messageOf(key string) string {
	message, _, _ := strings.Cut(key, "_")
	return message
}

// folderExport is the export of one folder, as a [layout] sees it.
type folderExport struct {
	*exporting
	name   string
	copies []outgoing
	// counts are added to the totals once the folder is on disk.
	counts Exported
	failed map[tism.ID]bool
}

func (e *exporting) folder(ctx context.Context, folder ua.FolderInfo, path string) error {
	view, err := e.agent.Look(folder.ID, ua.Revision{})
	if err != nil {
		return err
	}
	f := &folderExport{exporting: e, name: string(folder.Name), failed: map[tism.ID]bool{}}
	nth := map[tism.ID]int{}
	e.current[path] = map[string]bool{}
	for _, c := range view.Copies {
		nth[c.Message]++
		o := outgoing{key: fmt.Sprintf("%s_%d", c.Message, nth[c.Message]), message: c.Message, received: c.Received}
		for _, flag := range c.Flags {
			o.flags = append(o.flags, string(flag))
		}
		f.copies, e.current[path][o.key] = append(f.copies, o), true
	}
	if err := e.layout.update(ctx, path, f); err != nil {
		return err
	}
	for id := range nth {
		if !f.failed[id] {
			e.written[id.String()] = true
		}
	}
	e.totals.Exported += f.counts.Exported
	e.totals.Present += f.counts.Present
	e.totals.Updated += f.counts.Updated
	return nil
}

// kept counts a copy that was there already.
func (f *folderExport) kept(updated bool) {
	if f.counts.Present++; updated {
		f.counts.Updated++
	}
	f.report()
}

func (f *folderExport) report() {
	f.Watcher.Progress(f.name, int64(f.counts.Exported+f.counts.Present+len(f.failed)), int64(len(f.copies)))
}

// add has write store a copy. A message that cannot be read is reported and left
// out; an error is one of writing, or means that no other could be read either.
func (f *folderExport) add(ctx context.Context, o outgoing, write func(io.Reader) error) error {
	defer f.report()
	mail := &watched{}
	if mail.reader, mail.err = f.open(ctx, o.message); mail.err == nil {
		if err := write(mail); mail.err == nil {
			f.counts.Exported++
			return err
		}
	}
	if ctx.Err() != nil || errors.Is(mail.err, ua.ErrOffline) || errors.Is(mail.err, wire.Denied) {
		return mail.err
	}
	f.failed[o.message] = true
	f.totals.Failed++
	f.Failed(fmt.Sprintf("%s, message %.10s", f.name, o.message), mail.err)
	return nil
}

// open returns the exact bytes of mail, and gives plain text a header.
func (e *exporting) open(ctx context.Context, id tism.ID) (io.Reader, error) {
	m, err := e.agent.Message(id)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if m.Type == tism.Mail {
		return e.agent.Body(ctx, id)
	}
	return e.agent.Mail(ctx, id)
}

// watched remembers that a reader failed.
type watched struct {
	reader io.Reader
	err    error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}
