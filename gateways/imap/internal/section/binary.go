package section

import (
	"io"
	"math"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/ua/letter"
)

// errUnknownEncoding is the refusal that RFC 9051 section 6.4.5 demands.
var errUnknownEncoding = &imap.Error{
	Type: imap.StatusResponseTypeNo,
	Code: imap.ResponseCodeUnknownCTE,
	Text: "The part has an unknown transfer encoding; fetch it with BODY",
}

// Binary returns a BINARY section of mail, and how many bytes it has. A whole
// message, or a part that holds others, comes as it is stored. An unknown
// transfer encoding is an [imap.Error] for the client.
func Binary(mail *io.SectionReader, outline *letter.Part, item *imap.FetchItemBinarySection) (r io.Reader, size int64, err error) {
	body := encodedPart(mail, outline, item.Part)
	offset, size := clip(math.MaxInt64, item.Partial)
	// The size is sent first, so the part is decoded twice and never held.
	end, err := body.measure(offset + size)
	if err != nil {
		return nil, 0, err
	}
	offset, size = clip(end, item.Partial)
	if r, err = body.openAt(offset); err != nil {
		return nil, 0, err
	}
	return io.LimitReader(r, size), size, nil
}

// BinarySize returns the size that [Binary] gives a whole section.
func BinarySize(mail *io.SectionReader, outline *letter.Part, item *imap.FetchItemBinarySectionSize) (int64, error) {
	return encodedPart(mail, outline, item.Part).measure(math.MaxInt64)
}

// encoded is a body in its transfer encoding.
type encoded struct {
	stored   *io.SectionReader
	encoding string
}

func encodedPart(mail *io.SectionReader, outline *letter.Part, numbers []int) encoded {
	if len(numbers) == 0 {
		return encoded{stored: mail}
	}
	p := find(outline, numbers)
	if p == nil {
		return encoded{stored: between(mail, 0, 0)}
	}
	return encoded{between(mail, p.Body, p.End), p.Encoding}
}

// measure returns the decoded size, or limit if that is less.
func (e encoded) measure(limit int64) (int64, error) {
	if letter.IsIdentity(e.encoding) {
		return min(e.stored.Size(), limit), nil
	}
	r, err := e.openAt(0)
	if err != nil {
		return 0, err
	}
	return io.Copy(io.Discard, io.LimitReader(r, limit))
}

// openAt returns the decoded bytes from an offset within them.
func (e encoded) openAt(offset int64) (io.Reader, error) {
	if letter.IsIdentity(e.encoding) {
		return between(e.stored, offset, e.stored.Size()), nil
	}
	r, known := letter.Decode(e.encoding, between(e.stored, 0, e.stored.Size()))
	if !known {
		return nil, errUnknownEncoding
	}
	_, err := io.CopyN(io.Discard, r, offset)
	return r, err
}
