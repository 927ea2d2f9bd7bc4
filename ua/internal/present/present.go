// Package present puts mail in the form in which it is handed out: to a mail
// client, with fields in front, and to recipients, without its Bcc.
package present

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/letter"
)

// Mail returns the message's preface and then its bytes. Plain text is given a
// header. The source is that of a large body.
func Mail(m shelf.Message, t *tism.TISM, source tism.ChunkSource) (_ *io.SectionReader, err error) {
	body := sectionOf(m.Head.Preview)
	if !m.Unreadable {
		body = t.BodyAt(m.Key, source)
	}
	var claim *shelf.Claim
	if m.Signed() {
		claim, err = claimOf(body, m)
	} else if m.Head.Type != tism.Mail {
		body, err = asMail(m, body)
	}
	if preface := m.Preface(claim); err == nil && preface != "" {
		body = joinSections(preface, body)
	}
	return body, err
}

// Excerpt returns what a message's head has of it, as mail.
func Excerpt(m shelf.Message) (*io.SectionReader, error) { return asMail(m, sectionOf(m.Head.Preview)) }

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
	if address.StandsFor(from.Address, m.Head.Author.Address, m.Trace.As) {
		return nil, nil
	}
	_, user, _ := address.Parse(from.Address)
	return &shelf.Claim{Address: string(user)}, nil
}

// asMail gives plain text a header.
func asMail(m shelf.Message, text *io.SectionReader) (*io.SectionReader, error) {
	const unknown = "unknown@ums.invalid"
	header := letter.Header{
		From: []letter.Mailbox{{Address: unknown}}, Subject: m.Head.Subject,
		Date: m.ID.Time().Std(), MessageID: MessageID(m.ID),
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

// MessageID returns the identifier that plain text is given.
func MessageID(id tism.ID) string { return id.String() + "@ums.invalid" }
