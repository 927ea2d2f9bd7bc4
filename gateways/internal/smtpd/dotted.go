package smtpd

import (
	"bufio"
	"bytes"
	"io"
)

// dotted reads the content of DATA (RFC 5321 section 4.5.2). Only CR LF . CR LF
// ends it: were any other line end to count, a message could carry a second one
// past a server that is stricter (section 4.1.1.4).
type dotted struct {
	in *bufio.Reader
	// last has the two bytes before the next.
	last [2]byte
	done bool
}

func newDotted(in *bufio.Reader) *dotted { return &dotted{in: in, last: [2]byte{'\r', '\n'}} }

func (d *dotted) Read(p []byte) (n int, err error) {
	for n < len(p) && !d.done && (n == 0 || d.in.Buffered() > 0) {
		if d.last[1] == '\n' {
			if err := d.startLine(); err != nil {
				return n, cutShort(err)
			}
			if d.done {
				break
			}
		}
		if _, err := d.in.Peek(1); err != nil {
			return n, cutShort(err)
		}
		text, _ := d.in.Peek(min(d.in.Buffered(), len(p)-n))
		if end := bytes.IndexByte(text, '\n'); end >= 0 {
			text = text[:end+1]
		}
		n += copy(p[n:], text)
		for _, b := range text[max(0, len(text)-2):] {
			d.last = [2]byte{d.last[1], b}
		}
		_, _ = d.in.Discard(len(text)) // They are in the buffer.
	}
	if d.done {
		return n, io.EOF
	}
	return n, nil
}

// startLine takes a dot that is not content from the start of a line.
func (d *dotted) startLine() error {
	// Three bytes are sure to come: the end of the message has as many.
	start, err := d.in.Peek(3)
	afterCRLF := d.last[0] == '\r'
	switch {
	case err != nil || start[0] != '.':
	case afterCRLF && string(start) == ".\r\n":
		d.done = true
		_, err = d.in.Discard(3)
	case afterCRLF || start[1] == '.': // Clients that send bare LF double a dot after it too.
		_, err = d.in.Discard(1)
	}
	return err
}
