// Package present is the one place that turns a TISM into an RFC 5322 message:
// [Message.Mail] for a mail client, [Message.Article] for a newsreader, and
// [Message.ListMail] for a list's subscribers.
//
// Each form follows from its arguments alone. It reads no clock, time zone or
// table, so a message that is given the same arguments has the same bytes for
// good. No field that is added has a contrary one of the sender's beside it.
package present

import (
	"io"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
)

// Message is what is known of a TISM before its body is read.
type Message struct {
	ID tism.ID
	tism.Summary
	// Signer sealed it, and is its author unless it has an origin.
	Signer keys.Address
	// Size is that of the body.
	Size int64
	// Sketch is that in the head, if any.
	Sketch *tism.Sketch
	// Unreadable marks the stand-in for an entry that was refused.
	Unreadable bool
	Trace      Trace
	// Board is set on a copy that a post to a shared target made.
	Board *Board
}

// Trace is what a reader is told of how a message came. It is fixed when a device
// first files the message, since IMAP lets no message change.
type Trace struct {
	Trust people.Trust `cbor:"1,keyasint"`
	// Via posted it, if that was not its author, the user or their gateway.
	Via keys.Address `cbor:"2,keyasint,omitempty"`
	// DeliveredTo has the addresses at which the gateway took it, or the alias that led here.
	DeliveredTo []string `cbor:"3,keyasint,omitempty"`
	// Own says that the user signed it.
	Own bool `cbor:"4,keyasint,omitempty"`
	// As is another address that its signer may send as.
	As keys.Address `cbor:"6,keyasint,omitempty"`
	// Reader is the user's domain.
	Reader keys.Domain `cbor:"5,keyasint"`
}

// Text returns a body that is in memory.
func Text(body string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(body), 0, int64(len(body)))
}

// Excerpt returns what a message's head has of it, as mail.
func (m Message) Excerpt() (*io.SectionReader, error) {
	fields, text, err := encodeText(Text(m.Preview))
	return join(m.heading(m.author())+fields+"\r\n", text), err
}

// isText reports whether the body is anything but a whole RFC 5322 message.
func (m Message) isText() bool { return m.Type != tism.Mail }

func after(body *io.SectionReader, offset int64) *io.SectionReader {
	return io.NewSectionReader(body, offset, body.Size()-offset)
}

func join(front string, rest *io.SectionReader) *io.SectionReader {
	if front == "" || rest == nil {
		return rest
	}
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
