package present

import (
	"io"
	"strings"
	"sync/atomic"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// errMisdescribed keeps a sender from showing mail clients one thing, and those who
// read the body itself another.
var errMisdescribed = wire.Invalid.Errorf("the message is not what its sender has said of it; ask them to send it again")

// front returns the sender's header with its empty line, if the head has just that.
func (m Message) front() (string, bool) {
	if m.Sketch == nil || m.isText() || int64(len(m.Sketch.Front)) > m.Size {
		return "", false
	}
	front := string(m.Sketch.Front)
	_, raw, err := letter.ReadRawBlock(strings.NewReader(front))
	return front, err == nil && (front[len(raw):] == "\r\n" || front[len(raw):] == "\n")
}

// HeaderInHead reports whether [Message.Header] needs nothing of a large body.
func (m Message) HeaderInHead() bool {
	_, ok := m.front()
	return ok || m.isText()
}

// open reads the sender's header, from the head if it is there. The body that it
// returns has that very header, and gives no more if its first chunk has another.
func (m Message) open(body *io.SectionReader) (_ theirs, whole *io.SectionReader, checked bool, _ error) {
	start := body
	if front, ok := m.front(); ok {
		rest := io.NewSectionReader(&fronted{front: front, body: body}, int64(len(front)), body.Size()-int64(len(front)))
		start, body = Text(front), join(front, rest)
	}
	header, checked, err := readTheirs(start)
	return header, body, checked, err
}

// fronted is a body that is said to start with a front.
type fronted struct {
	front string
	body  *io.SectionReader
	does  atomic.Bool
}

// ReadAt checks that whenever it takes no further chunk.
func (f *fronted) ReadAt(p []byte, offset int64) (int, error) {
	if offset < tism.ChunkSize && !f.does.Load() {
		start, err := io.ReadAll(io.NewSectionReader(f.body, 0, int64(len(f.front))))
		if err != nil {
			return 0, err
		} else if string(start) != f.front {
			return 0, errMisdescribed
		}
		f.does.Store(true)
	}
	return f.body.ReadAt(p, offset)
}

// Header returns that of [Message.Mail], with its empty line. It reads nothing of a
// large body that is plain text, or has a sketch.
func (m Message) Header(body *io.SectionReader) (*io.SectionReader, error) {
	if m.isText() {
		header, _, err := m.textAsMail(body)
		return Text(header), err
	}
	if front, ok := m.front(); ok {
		return m.Mail(Text(front))
	}
	mail, err := m.Mail(body)
	if err != nil {
		return nil, err
	}
	size, err := letter.HeaderSize(after(mail, 0))
	return io.NewSectionReader(mail, 0, size), err
}

// Outline returns that of [Message.Mail] for a large body, or nil if the head does
// not tell it. The heading is the outline of [Message.Header]. What it says of the
// parts within mail is the sender's word, until [Message.Confirm].
func (m Message) Outline(heading *letter.Part) *letter.Part {
	if m.isText() && m.Size > tism.MaxSmall && !m.Unreadable {
		whole := *heading
		whole.End, whole.Lines = whole.Body+base64Size(m.Size), base64Lines(m.Size)
		return &whole
	}
	front, ok := m.front()
	if !ok {
		return nil
	}
	whole, ok := letter.ParseSketch(m.Sketch.Outline)
	if !ok || whole.Body != int64(len(front)) || whole.End != m.Size || !whole.DescribedAs(heading) {
		return nil
	}
	whole.Rehead(heading)
	return whole
}

// Confirm fails if [Message.Outline] has told anything but the outline that was found
// by reading [Message.Mail].
func (m Message) Confirm(heading, found *letter.Part) error {
	if told := m.Outline(heading); told != nil && !told.SketchedAs(found) {
		return errMisdescribed
	}
	return nil
}
