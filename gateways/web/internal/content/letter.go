package content

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"io"
	"slices"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

const (
	// patience is how long a page waits for a large body.
	patience = 3 * time.Second
	// maxAwaited is the largest message that is fetched whole for a page.
	maxAwaited = 16 << 20
)

// Letter is a message, as its page shows it.
type Letter struct {
	Envelope *letter.Envelope
	// Body is the text, and then the files.
	Body template.HTML
}

// body is a message's content.
type body struct {
	Path string
	Size int64
	// Rich is empty unless there is HTML. Plain is then what the user can switch to.
	Rich  []passage
	Plain string
	// Enclosed has the pictures that Rich shows.
	Enclosed, Files files
	// Cut says that there is more text, and Partial that the message has not all been read.
	Cut, Partial bool
	Trouble      string
}

var (
	bodyView  = page.NewView[body](templates, "body.html", "files.html")
	wholeView = page.NewView[whole](templates, "whole.html")
)

// Open draws a message. If its body cannot be had soon, it draws what there is.
func Open(v *user.Visit, id tism.ID) (Letter, error) {
	m, err := find(v, id)
	if err != nil {
		return Letter{}, err
	}
	ctx, stop := m.patiently()
	defer stop()
	glance, err := v.Desk.Glance(ctx, id)
	if err != nil {
		return Letter{}, err
	}
	envelope := &letter.Envelope{Subject: m.Subject}
	if m.atHand = glance.Sure; glance.Outline != nil {
		m.Layout, envelope = glance.Outline.Lay(), glance.Outline.Envelope
	}
	var b body
	outline, err := m.open(ctx, glance.Outline)
	if err == nil {
		envelope = outline.Envelope
		b, err = m.read()
	}
	if err != nil {
		m.atHand = false
		b = body{Plain: page.Shown(m.Preview), Files: m.list(m.Files), Partial: true}
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			b.Trouble = page.Explain(err)
		}
	}
	drawn, err := m.draw(b)
	return Letter{envelope, drawn}, cmp.Or(err, v.Context().Err())
}

// patiently bounds what is done for a page, if that may need the network.
func (m *message) patiently() (context.Context, context.CancelFunc) {
	if m.Size <= tism.MaxSmall {
		return context.WithCancel(m.v.Context())
	}
	return context.WithTimeout(m.v.Context(), patience)
}

// open makes the text readable, given the outline from a glance. Of a message that is
// too large to wait for, it fetches only the first chunk, and keeps the glance's files.
func (m *message) open(ctx context.Context, outline *letter.Part) (_ *letter.Part, err error) {
	if m.mail, err = m.v.Desk.Agent.Mail(ctx, m.ID); err != nil || m.atHand {
		return outline, err
	}
	if m.Size <= maxAwaited {
		if outline, err = m.v.Desk.BorneOut(ctx, m.ID); err == nil {
			m.Layout, m.atHand = outline.Lay(), true
		}
	} else if outline, err = letter.Outline(io.NewSectionReader(m.mail, 0, tism.ChunkSize)); err == nil {
		m.Plain, m.Rich = outline.Lay().Plain, nil
	}
	return outline, err
}

func (m *message) read() (b body, err error) {
	if b.Plain, b.Cut, err = m.plainText(); err != nil {
		return b, err
	}
	var shown []int
	if slices.ContainsFunc(m.Rich, letter.Piece.IsHTML) {
		var cut bool
		b.Rich, shown, cut, err = m.richText()
		b.Cut = b.Cut || cut
	}
	var enclosed, others []letter.Piece
	for _, p := range m.Files {
		if slices.Contains(shown, p.Number) {
			enclosed = append(enclosed, p)
		} else {
			others = append(others, p)
		}
	}
	b.Enclosed, b.Files, b.Partial = m.list(enclosed), m.list(others), !m.atHand
	return b, err
}

func (m *message) draw(b body) (template.HTML, error) {
	b.Path, b.Size = m.path(), m.Size
	return bodyView.Draw(b)
}

type whole struct {
	Subject, Back string
	Body          template.HTML
}

// showWhole is the page that waits for all of a message.
func showWhole(v *user.Visit) error {
	m, err := askedWhole(v)
	if err != nil {
		return err
	}
	b, err := m.read()
	if err != nil {
		return err
	}
	w := whole{Subject: cmp.Or(m.Subject, "(no subject)"), Back: link.Message(m.ID)}
	if w.Body, err = m.draw(b); err != nil {
		return err
	}
	return wholeView.Show(v.Visit, page.Head{Title: w.Subject, Within: link.Folder(m.Folder)}, w)
}
