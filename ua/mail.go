package ua

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/letter"
)

// Mail returns a message as a mail client gets it: header fields that say how it
// came and who signed it, and then its exact bytes. Plain text is given a header.
// On one device the bytes never change. A large body is read a chunk at a time,
// for as long as ctx lasts.
func (a *Agent) Mail(ctx context.Context, id tism.ID) (*io.SectionReader, error) {
	var t *tism.TISM
	m, err := viewFull(a, func(s session) (shelf.Message, error) {
		t, _ = s.TISM(id)
		return s.Message(id)
	})
	if err != nil {
		return nil, err
	}
	return a.mailOf(ctx, m, t)
}

func (a *Agent) mailOf(ctx context.Context, m shelf.Message, t *tism.TISM) (_ *io.SectionReader, err error) {
	body := sectionOf(m.Head.Preview)
	if !m.Unreadable {
		body = t.BodyAt(m.Key, a.device.Chunks(ctx, m.ID, t))
	}
	var claim *shelf.Claim
	if m.Signed() {
		claim, err = claimOf(body, m)
	} else if m.Head.Type != tism.Mail {
		body, err = a.asMail(m, body)
	}
	if preface := m.Preface(claim); err == nil && preface != "" {
		body = joinSections(preface, body)
	}
	return body, err
}

// MailSize returns the size of [Agent.Mail]. It opens only mail that was signed by
// its author, and only as far as the header.
func (a *Agent) MailSize(ctx context.Context, c Copy) (int64, error) {
	if c.exact {
		return c.size, nil
	}
	mail, err := a.Mail(ctx, c.Message)
	if err != nil {
		return 0, err
	}
	return mail.Size(), nil
}

// claimOf returns nil if a message claims to be from nobody but its signer.
func claimOf(body *io.SectionReader, m shelf.Message) (*shelf.Claim, error) {
	header, _, err := letter.ReadBlock(io.NewSectionReader(body, 0, body.Size()))
	if errors.Is(err, letter.ErrLongHeader) {
		return &shelf.Claim{}, nil
	} else if err != nil {
		return nil, err
	}
	from, ok := header.Sender()
	if !ok {
		return &shelf.Claim{}, nil
	}
	if standsFor(from.Address, m.Head.Author.Address, m.Trace.As) {
		return nil, nil
	}
	_, user, _ := parseMailbox(from.Address)
	return &shelf.Claim{Address: string(user)}, nil
}

// asMail gives plain text a header.
func (a *Agent) asMail(m shelf.Message, text *io.SectionReader) (*io.SectionReader, error) {
	const unknown = "unknown@ums.invalid"
	header := letter.Header{
		From: []letter.Mailbox{{Address: unknown}}, Subject: m.Head.Subject,
		Date: m.ID.Time().Std(), MessageID: m.ID.String() + "@ums.invalid",
	}
	if !m.Unreadable && m.Head.Origin == "" {
		header.From[0].Address = string(m.Head.Author.Address)
	}
	var written bytes.Buffer
	if text.Size() <= tism.MaxSmall {
		_, err := letter.Draft{Header: header, Text: text}.WriteTo(&written)
		return sectionOf(written.String()), err
	}
	if _, err := (letter.Draft{Header: header}).WriteTo(&written); err != nil {
		return nil, err
	}
	fields, _, err := letter.ReadBlock(&written)
	if err != nil {
		return nil, err
	}
	fields.Delete("Content-Transfer-Encoding")
	fields.Append("Content-Transfer-Encoding", "8bit")
	return joinSections(string(fields.Bytes())+"\r\n", text), nil
}

func sectionOf(text string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

func joinSections(front string, rest *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(joined{front, rest}, 0, int64(len(front))+rest.Size())
}

type joined struct {
	front string
	rest  *io.SectionReader
}

func (j joined) ReadAt(p []byte, offset int64) (int, error) {
	n := copy(p, j.front[min(offset, int64(len(j.front))):])
	if n == len(p) {
		return n, nil
	}
	more, err := j.rest.ReadAt(p[n:], offset+int64(n-len(j.front)))
	return n + more, err
}
