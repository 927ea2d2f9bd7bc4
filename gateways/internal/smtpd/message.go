package smtpd

import (
	"errors"
	"fmt"
	"io"
	"time"
)

// maxExcess is how far past the limit a message is still read, so that a client
// which listens only once it has finished hears why it was refused.
const maxExcess = 256 << 20

// message is a message as it arrives, held to the limits on size and time.
type message struct {
	line    *line
	content io.Reader
	size    int64
	maxSize int64
	ended   error // what content ended with
}

func (d *dialogue) openMessage() *message {
	m := &message{line: d.line, maxSize: d.server.config.MaxSize, content: newDotted(d.line.in)}
	if d.chunk != nil {
		m.content, d.chunk = &chunked{d, *d.chunk}, nil
	}
	d.line.due = time.Now().Add(patience)
	return m
}

func (m *message) Read(p []byte) (n int, err error) {
	if m.ended == nil {
		n, m.ended = m.content.Read(p)
		m.size += int64(n)
		m.line.due = m.line.due.Add(time.Duration(n) * perByte)
	}
	if m.size > m.maxSize {
		return 0, TooLarge(m.maxSize)
	}
	return n, m.ended
}

// finish reads what is left, and returns an error unless the message was whole
// and within the limit.
func (m *message) finish() error {
	var rest []byte
	for m.ended == nil {
		if m.size > m.maxSize+maxExcess {
			return m.line.fail(TooLarge(m.maxSize))
		}
		if rest == nil {
			rest = make([]byte, 16<<10)
		}
		_, _ = m.Read(rest) // The error is kept in m.
	}
	if _, err := m.Read(nil); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// TooLarge is the refusal of a message of more than limit bytes (RFC 1870).
func TooLarge(limit int64) error {
	return Refuse(552, "5.3.4", fmt.Sprintf("The message is larger than the limit of %d bytes", limit))
}

// ErrCutShort says that the client left, or gave up, in the middle of a message.
// It is not [io.ErrUnexpectedEOF], which a reader of blocks takes for the end.
var ErrCutShort = Refuse(451, "4.4.2", "The message was cut short")

func cutShort(err error) error { return fmt.Errorf("%w (%s)", ErrCutShort, err.Error()) }
