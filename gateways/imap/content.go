package imap

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"sync"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"

	"example.org/ums/gateways/imap/internal/section"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

// content is what a FETCH needs of a message. It is all got ready before any of
// it is sent, while a failure can still be told in words.
type content struct {
	size    int64
	outline *letter.Part
	// These three go with the sections that were asked for, in order.
	bodies, binaries []stream
	binarySizes      []int64
}

const readAhead = 16 << 10

// stream is a section, of which the start has been read.
type stream struct {
	io.Reader
	size int64
}

func begin(r io.Reader, size int64) (stream, error) {
	n := int(min(size, readAhead))
	buffered := bufio.NewReaderSize(r, n)
	_, err := buffered.Peek(n)
	return stream{buffered, size}, err
}

// long reports whether any of it is yet to be read.
func (c content) long() bool {
	return slices.ContainsFunc(slices.Concat(c.bodies, c.binaries), func(s stream) bool { return s.size > readAhead })
}

// foresee works out what each message will be asked for.
func (f *fetch) foresee() {
	items := f.items
	binary := len(items.BinarySection)+len(items.BinarySectionSize) > 0
	brief := func(item *imap.FetchItemBodySection) bool {
		return !beyondHeader(item) && item.Partial == nil && len(item.HeaderFields) > 0 &&
			!slices.ContainsFunc(item.HeaderFields, func(name string) bool { return !ua.BriefField(name) })
	}
	for _, item := range items.BodySection {
		if binary || !brief(item) {
			f.pickers = nil
			break
		}
		f.pickers = append(f.pickers, section.NewPicker(item))
	}
	f.wants = ua.Wants{
		Size: items.RFC822Size, Outline: items.BodyStructure != nil || items.Envelope,
		Fields: f.pickers != nil, Mail: binary || len(items.BodySection) > len(f.pickers),
	}
}

// picked returns the sections of a message whose brief fields are at hand, or nil.
func (f *fetch) picked(c ua.Copy) (streams []stream) {
	for _, wanted := range f.pickers {
		fields, ok := c.Fields(wanted)
		if !ok {
			return nil
		}
		streams = append(streams, stream{bytes.NewReader(fields), int64(len(fields))})
	}
	return streams
}

// prepare may run beside the session, and so leaves its selection alone.
func (f *fetch) prepare(c ua.Copy) (got content, err error) {
	if f.items.RFC822Size {
		if got.size, err = f.agent.MailSize(f.ctx, c); err != nil {
			return got, err
		}
	}
	if f.items.BodyStructure != nil {
		got.outline, err = f.agent.OutlineOf(f.ctx, c)
	} else if f.items.Envelope {
		got.outline, err = f.agent.HeadingOf(f.ctx, c)
	}
	if err != nil {
		return got, err
	}
	binary := len(f.items.BinarySection)+len(f.items.BinarySectionSize) > 0
	if got.bodies = f.picked(c); len(got.bodies) == len(f.items.BodySection) && !binary {
		return got, nil
	}
	open := f.agent.MailOf
	if !binary && !slices.ContainsFunc(f.items.BodySection, beyondHeader) {
		open = f.agent.HeaderOf
	}
	mail, err := open(f.ctx, c)
	if err != nil {
		return got, err
	}
	parts := sync.OnceValues(func() (*letter.Part, error) { return f.agent.PartsOf(f.ctx, c) })
	if got.bodies, err = f.bodies(mail, parts); err != nil {
		return got, err
	}
	if binary {
		if got.binaries, got.binarySizes, err = f.binaries(mail, parts); err != nil {
			return got, err
		}
	}
	if got.long() {
		err = f.server.broken.check(holding{f.agent.Address(), c.Message})
	}
	return got, err
}

func beyondHeader(item *imap.FetchItemBodySection) bool {
	return len(item.Part) > 0 || item.Specifier != imap.PartSpecifierHeader
}

func (f *fetch) bodies(mail *io.SectionReader, outline func() (*letter.Part, error)) ([]stream, error) {
	streams := make([]stream, len(f.items.BodySection))
	for i, item := range f.items.BodySection {
		body, err := section.Body(mail, outline, item)
		if err == nil {
			streams[i], err = begin(body, body.Size())
		}
		if err != nil {
			return nil, err
		}
	}
	return streams, nil
}

func (f *fetch) binaries(mail *io.SectionReader, parts func() (*letter.Part, error)) (streams []stream, sizes []int64, _ error) {
	outline, err := parts()
	if err != nil {
		return nil, nil, err
	}
	streams, sizes = make([]stream, len(f.items.BinarySection)), make([]int64, len(f.items.BinarySectionSize))
	for i, item := range f.items.BinarySection {
		decoded, size, err := section.Binary(mail, outline, item)
		if err == nil {
			streams[i], err = begin(decoded, size)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	for i, item := range f.items.BinarySectionSize {
		if sizes[i], err = section.BinarySize(mail, outline, item); err != nil {
			return nil, nil, err
		}
	}
	return streams, sizes, nil
}

func (f *fetch) write(w *imapserver.FetchResponseWriter, got content) error {
	if f.items.RFC822Size {
		w.WriteRFC822Size(got.size)
	}
	if f.items.Envelope {
		w.WriteEnvelope(section.Envelope(got.outline))
	}
	if f.items.BodyStructure != nil {
		w.WriteBodyStructure(section.Structure(got.outline))
	}
	for i, size := range got.binarySizes {
		w.WriteBinarySectionSize(f.items.BinarySectionSize[i], uint32(size))
	}
	for i, body := range got.bodies {
		if err := body.send(w.WriteBodySection(f.items.BodySection[i], body.size)); err != nil {
			return err
		}
	}
	for i, binary := range got.binaries {
		f.conn.NoteBinary(f.items.BinarySection[i].Partial)
		if err := binary.send(w.WriteBinarySection(f.items.BinarySection[i], binary.size)); err != nil {
			return err
		}
	}
	return nil
}

func (s stream) send(literal io.WriteCloser) error {
	if _, err := io.Copy(literal, s.Reader); err != nil {
		return err
	}
	return literal.Close()
}
