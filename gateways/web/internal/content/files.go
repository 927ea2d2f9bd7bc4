package content

import (
	"fmt"
	"html/template"
	"io"
	"path"
	"strings"
	"unicode"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// The bounds on the files that are listed, and on those that are shown in place.
const (
	maxFiles   = 1000
	maxInPlace = 24
	maxFaxes   = 4
)

// files is a list of them.
type files struct {
	InPlace, Others []file
	// More counts those that only the original has, which is at Raw.
	More int
	Raw  string
	// Waiting is the page that fetches the message, if nothing tells its files yet.
	Waiting string
}

type file struct {
	ID, URL string
	// Stem and Extension make its name. The end of a long one stays in view.
	Stem, Extension string
	Size            int64
	Kind            kind
	// Preload is set if sound or video can be had without waiting.
	Preload bool
	Fax     faxView
}

// Name returns all of it.
func (f file) Name() string { return f.Stem + f.Extension }

var filesView = page.NewView[files](templates, "files.html")

// Files draws the files of a message alone. It does not wait for one to be fetched.
func Files(v *user.Visit, id tism.ID) (template.HTML, error) {
	m, err := find(v, id)
	if err != nil {
		return "", err
	}
	ctx, stop := m.patiently()
	defer stop()
	glance, err := v.Desk.Glance(ctx, id)
	if err != nil {
		return "", err
	} else if glance.Outline == nil {
		return filesView.Draw(files{Waiting: m.path()})
	}
	if m.Layout = glance.Outline.Lay(); len(m.Files) == 0 {
		return "", nil
	} else if glance.Sure {
		m.mail, err = v.Desk.Agent.Mail(ctx, id)
		m.atHand = err == nil
	}
	return filesView.Draw(m.list(m.Files))
}

func (m *message) list(pieces []letter.Piece) files {
	list, faxes := files{More: max(len(pieces)-maxFiles, 0), Raw: m.path() + "/raw"}, 0
	for _, p := range pieces[:len(pieces)-list.More] {
		f := m.describe(p)
		switch {
		case f.Kind == printed:
		case len(list.InPlace) == maxInPlace, f.Kind == pages && faxes == maxFaxes:
			f.Kind = ""
		case f.Kind == picture && !m.atHand && m.Size > maxAwaited: // It would bring all the rest.
			f.Kind = ""
		case f.Kind == pages:
			f.Fax, faxes = m.faxView(p), faxes+1
		}
		if f.Kind == "" || f.Kind == printed {
			list.Others = append(list.Others, f)
		} else {
			list.InPlace = append(list.InPlace, f)
		}
	}
	return list
}

func (m *message) describe(p letter.Piece) file {
	f := file{ID: fmt.Sprintf("file-%s-%d", m.ID, p.Number), URL: m.pathOf("file", p), Size: p.RoughSize(), Kind: formatOf(p).kind, Preload: m.atHand}
	const maxExtension = 16
	name := nameOf(p)
	if extension := path.Ext(name); len(extension) <= maxExtension {
		f.Extension = extension
	}
	f.Stem = strings.TrimSuffix(name, f.Extension)
	if m.atHand && m.Size <= tism.MaxSmall {
		f.Size, _ = io.Copy(io.Discard, p.Content(m.mail)) // A small body is in memory.
	}
	return f
}

// nameOf leaves out what cannot be seen, with which one name could pass for another.
func nameOf(p letter.Piece) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		// The joiners are part of Persian and Indic spelling.
		if unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Join_Control, r) {
			return -1
		}
		return r
	}, p.Name())), " ")
}
