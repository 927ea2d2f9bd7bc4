package letter

import (
	"bufio"
	"io"

	"example.org/ums/ua/internal/latch"
)

// Visitor receives the pieces of a message, one call at a time. Any function
// may be nil, and an error from one ends the reading. A reader need not be
// drained, and is valid only until the function returns.
type Visitor struct {
	// Header is called first, once.
	Header func(Header) error

	// Text is given each piece of readable text in order, as UTF-8 with LF
	// line ends. Among alternatives it gets the plain one, and HTML turned into
	// text only if that is missing or blank. A nested message gives a few lines
	// with its sender and subject, and then its text. A piece need not end
	// with a line end.
	Text func(text io.Reader) error

	// Attachment is given each part that has a name or is not readable text,
	// decoded from its transfer encoding only. The name is as sent, or made up
	// like "part-2.png"; it is not safe for a file system. An attached message
	// comes whole, and the files inside it are not given again.
	Attachment func(name, mediaType string, content io.Reader) error
}

// Read shows the message in r to v, and reads r to its end. It fails if and only
// if r or v does, and only io.EOF itself is taken for the end of r. So a nil
// result means that a source which authenticates its data has accepted it all.
//
// A nested message that is also an attachment passes only once. If
// v.Attachment consumes more than 1 MiB of it, v.Text gets the text in that
// first MiB, and a line that says where the rest is.
func Read(r io.Reader, v Visitor) error {
	src := latch.New(r)
	err := visit(src, v)
	if err == nil {
		_, err = io.Copy(io.Discard, src)
	}
	return src.Explain(err)
}

// visit reads as far as the last part of the message.
func visit(src *latch.Reader, v Visitor) error {
	f, body := openMessage(bufio.NewReaderSize(src, smallBuffer))
	if err := src.Failure(); err != nil {
		return err
	}
	if v.Header != nil {
		if err := v.Header(f.header()); err != nil {
			return err
		}
	}
	w := walker{attach: v.Attachment, count: new(count)}
	if v.Text != nil {
		w.show = func(_ form, text io.Reader) error { return v.Text(text) }
	}
	return w.entity(newEntity(f, body, typePlain))
}

// readHead reads up to limit bytes, and reports whether r ended before that.
func readHead(r io.Reader, limit int) (head []byte, whole bool, err error) {
	head, err = io.ReadAll(io.LimitReader(r, int64(limit)))
	return head, len(head) < limit, err
}
