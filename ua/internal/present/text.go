package present

import (
	"encoding/base64"
	"io"
	"mime/quotedprintable"
	"strings"

	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// encodeText returns plain text as a body of short lines in ASCII, each ending in
// CRLF, and the fields that say so. It reads none of a large text.
func encodeText(text *io.SectionReader) (fields string, body *io.SectionReader, _ error) {
	describe := func(encoding string) string {
		return field("Content-Type", "text/plain; charset=utf-8") + field("Content-Transfer-Encoding", encoding)
	}
	if text.Size() > tism.MaxSmall {
		return describe("base64"), inBase64(text), nil
	}
	lines, err := io.ReadAll(letter.StrictCRLF(after(text, 0)))
	if err != nil || isPlain(string(lines)) {
		return describe("7bit"), Text(string(lines)), err
	}
	var encoded strings.Builder
	w := quotedprintable.NewWriter(&encoded)
	if _, err = io.WriteString(w, strings.ToValidUTF8(string(lines), "\uFFFD")); err == nil {
		err = w.Close()
	}
	return describe("quoted-printable"), Text(encoded.String()), err
}

// isPlain reports whether lines need no encoding (RFC 2045 section 2.7), and have
// no control code.
func isPlain(lines string) bool {
	const maxLine = 998
	for line := range strings.SplitSeq(lines, "\r\n") {
		if len(line) > maxLine || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' || r > '~' }) {
			return false
		}
	}
	return true
}

// A line of base64 stands for so many bytes, and has so many (RFC 2045 section 6.8).
const plainLine, encodedLine = 57, 78

func base64Lines(size int64) int64 { return (size + plainLine - 1) / plainLine }

func base64Size(size int64) int64 { return (size+2)/3*4 + 2*base64Lines(size) }

// inBase64 encodes what is read, in any order.
func inBase64(plain *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(base64At{plain}, 0, base64Size(plain.Size()))
}

type base64At struct{ plain *io.SectionReader }

// ReadAt is never asked for what is beyond the end.
func (b base64At) ReadAt(p []byte, offset int64) (n int, _ error) {
	var plain [plainLine]byte
	var line [encodedLine]byte
	for n < len(p) {
		at := offset + int64(n)
		start := at / encodedLine * plainLine
		piece := plain[:min(plainLine, b.plain.Size()-start)]
		if got, err := b.plain.ReadAt(piece, start); got < len(piece) {
			return n, err
		}
		n += copy(p[n:], append(base64.StdEncoding.AppendEncode(line[:0], piece), '\r', '\n')[at%encodedLine:])
	}
	return n, nil
}
