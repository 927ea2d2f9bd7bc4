package present

import (
	"bytes"
	"io"

	"example.org/ums/ua/letter"
)

// content is a message less its header, for a form that writes its own.
type content struct {
	// fields describe the body, which is fit for any line-based protocol.
	fields string
	body   io.Reader
	// header is the sender's, and empty for plain text.
	header theirs
}

// contentFields are those of RFC 2045, 2183 and 3282.
var contentFields = []string{"Content-Type", "Content-Transfer-Encoding", "Content-Disposition", "Content-Language"}

func (m Message) content(body *io.SectionReader) (c content, err error) {
	if m.isText() {
		c.header.Block = new(letter.Block)
		c.fields, c.body, err = encodeText(body)
		return c, err
	}
	var checked bool
	if c.header, body, checked, err = m.open(body); err != nil {
		return c, err
	}
	for _, name := range contentFields {
		if values := c.header.Values(name); len(values) > 0 {
			c.fields += field(name, oneLine(values[0]))
		}
	}
	if checked {
		if body, err = afterEmptyLine(after(body, int64(len(c.header.raw)))); err != nil {
			return c, err
		}
	}
	c.body = letter.StrictCRLF(withoutNUL{after(body, 0)})
	return c, nil
}

// afterEmptyLine takes what follows a header.
func afterEmptyLine(rest *io.SectionReader) (*io.SectionReader, error) {
	start, err := io.ReadAll(io.NewSectionReader(rest, 0, int64(len("\r\n"))))
	return after(rest, int64(bytes.IndexByte(start, '\n')+1)), err
}

// withoutNUL gives a space for each (RFC 3977 section 3.1.1, RFC 2045 section 2.8).
type withoutNUL struct{ io.Reader }

func (r withoutNUL) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, c := range p[:n] {
		if c == 0 {
			p[i] = ' '
		}
	}
	return n, err
}
