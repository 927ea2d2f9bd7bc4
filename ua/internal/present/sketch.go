package present

import (
	"io"
	"strings"

	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// front returns the sender's header with its empty line, if the head has just that.
func (m Message) front() (string, bool) {
	if m.Sketch == nil || m.isText() || int64(len(m.Sketch.Front)) > m.Size {
		return "", false
	}
	front := string(m.Sketch.Front)
	_, raw, err := letter.ReadRawBlock(strings.NewReader(front))
	return front, err == nil && (front[len(raw):] == "\r\n" || front[len(raw):] == "\n")
}

// open reads the sender's header, from the head if it is there. It returns the body
// with that very header, whatever a dishonest sender has put in its first chunk.
func (m Message) open(body *io.SectionReader) (_ theirs, whole *io.SectionReader, checked bool, _ error) {
	start := body
	if front, ok := m.front(); ok {
		start, body = Text(front), join(front, after(body, int64(len(front))))
	}
	header, checked, err := readTheirs(start)
	return header, body, checked, err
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
// not tell it. The heading is the outline of [Message.Header].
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
	if !ok || whole.Body != int64(len(front)) || whole.End != m.Size {
		return nil
	}
	whole.Rehead(heading)
	return whole
}
