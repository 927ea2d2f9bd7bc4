package letter

import (
	"io"
	"strings"

	"example.org/ums/ua/letter/internal/htmltext"
	"example.org/ums/ua/letter/internal/transcode"
)

// The functions here read one part of a message that has been outlined, and no other.

func (p *Part) raw(mail io.ReaderAt) *io.SectionReader {
	return io.NewSectionReader(mail, p.Body, p.End-p.Body)
}

// Content returns the body, decoded from its transfer encoding only.
func (p *Part) Content(mail io.ReaderAt) io.Reader {
	decoded, _ := Decode(p.Encoding, p.raw(mail))
	return decoded
}

// ContentAt is [Part.Content] in any order, for one goroutine. It reads only what is
// asked for, unless the part is quoted-printable, or base64 in uneven lines.
func (p *Part) ContentAt(mail io.ReaderAt) (*io.SectionReader, error) {
	switch p.Encoding {
	case "base64":
		if even, err := transcode.EvenBase64(p.raw(mail), p.Lines); even != nil || err != nil {
			return even, err
		}
	case "quoted-printable":
	default:
		return p.raw(mail), nil
	}
	size, err := io.Copy(io.Discard, p.Content(mail))
	return io.NewSectionReader(&replayer{open: func() io.Reader { return p.Content(mail) }}, 0, size), err
}

// replayer starts a stream again in order to go back in it.
type replayer struct {
	open   func() io.Reader
	stream io.Reader
	at     int64
}

func (r *replayer) ReadAt(p []byte, offset int64) (int, error) {
	if r.stream == nil || offset < r.at {
		r.stream, r.at = r.open(), 0
	}
	skipped, err := io.CopyN(io.Discard, r.stream, offset-r.at)
	if r.at += skipped; err != nil {
		return 0, err
	}
	n, err := io.ReadFull(r.stream, p)
	r.at += int64(n)
	return n, err
}

// RoughSize returns about that of [Part.Content].
func (p *Part) RoughSize() int64 {
	if p.Encoding == "base64" {
		return max(p.End-p.Body-int64(len("\r\n"))*p.Lines, 0) * 3 / 4
	}
	return p.End - p.Body
}

// Source returns a text part as it was written, in UTF-8 with LF line ends.
func (p *Part) Source(mail io.ReaderAt) io.Reader {
	return transcode.DecodeText(p.Params["charset"], p.Content(mail))
}

// Text returns a piece of a [Layout] as plain text, with flowed lines joined.
func (p Piece) Text(mail io.ReaderAt) io.Reader {
	switch {
	case p.Encloses():
		return strings.NewReader(introduce(p.Parts[0].Envelope.header()))
	case p.entity().form() == formHTML:
		return htmltext.Plain(p.Source(mail))
	case strings.EqualFold(p.Params["format"], "flowed"):
		return transcode.Unflow(p.Source(mail), strings.EqualFold(p.Params["delsp"], "yes"))
	}
	return p.Source(mail)
}

// header returns what introduces an enclosed message.
func (e *Envelope) header() Header {
	h := Header{Subject: e.Subject, Date: e.Time()}
	for _, group := range e.From {
		h.From = append(h.From, group.Members...)
	}
	return h
}
