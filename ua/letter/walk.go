package letter

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"example.org/ums/ua/letter/internal/htmltext"
	"example.org/ums/ua/letter/internal/syntax"
	"example.org/ums/ua/letter/internal/transcode"
)

// A display takes a piece of text, and the form that it was made from.
type display func(from form, text io.Reader) error

// walker goes through an entity and all that it holds. Each level of nesting
// has its own copy.
type walker struct {
	show   display                                               // nil if no text is wanted
	attach func(name, mediaType string, content io.Reader) error // likewise
	depth  int
	count  *count
}

// count is what the levels of one walk have passed between them.
type count struct {
	parts  int
	leaves int // parts that hold no others, which number the made-up names
}

func (w walker) entity(e entity) error {
	if w.show == nil && w.attach == nil {
		return nil
	}
	w.depth++
	form := e.form()
	isContainer := form == formMultipart || form == formMessage
	switch {
	case isContainer && w.depth > maxDepth:
		return w.file(entity{mediaType: typeBytes, name: e.name, body: e.body})
	case form == formMultipart:
		return w.multipart(e)
	case form == formOpaque || e.isFile():
		return w.file(e)
	case form == formMessage:
		return w.message(e.body)
	}
	w.count.leaves++
	return w.text(e)
}

func (w walker) text(e entity) error {
	if w.show == nil {
		return nil
	}
	text := transcode.DecodeText(e.charset, e.body)
	if e.form() == formHTML {
		text = htmltext.Plain(text)
	}
	return w.show(e.form(), text)
}

// file hands over an attachment, and then shows it if it is also to be read.
func (w walker) file(e entity) error {
	w.count.leaves++
	name := cmp.Or(e.name, fmt.Sprintf("part-%d%s", w.count.leaves, extensionOf(e.mediaType)))
	switch {
	case w.attach == nil && !e.isShownFile():
		return nil
	case w.attach == nil:
		return w.fileText(e)
	case w.show == nil || !e.isShownFile():
		return w.attach(name, e.mediaType, e.body)
	}
	content := &recorder{source: e.body}
	if err := w.attach(name, e.mediaType, content); err != nil {
		return err
	}
	e.body = content.replay()
	if err := w.fileText(e); err != nil || !content.overflowed {
		return err
	}
	return w.show(formPlain, strings.NewReader("\n[The rest is in the attachment "+syntax.OneLine(name)+".]\n"))
}

// fileText shows the text in an attachment. Its parts are counted apart from
// the leaves, so that made-up names do not depend on whether text is wanted.
func (w walker) fileText(e entity) error {
	if e.form() != formMessage {
		return w.text(e)
	}
	leaves := w.count.leaves
	w.attach = nil
	err := w.message(e.body)
	w.count.leaves = leaves
	return err
}

func (w walker) message(r io.Reader) error {
	f, body := openMessage(r)
	if w.show != nil {
		if err := w.show(formPlain, strings.NewReader(introduce(f.header()))); err != nil {
			return err
		}
	}
	return w.entity(newEntity(f, body, typePlain))
}

// introduce returns the lines that stand before the text of a nested message.
func introduce(h Header) string {
	var lines strings.Builder
	lines.WriteString("\n----- Enclosed message -----\n")
	for _, sender := range h.From {
		lines.WriteString("From: " + syntax.OneLine(sender.String()) + "\n")
	}
	if !h.Date.IsZero() {
		lines.WriteString("Date: " + h.Date.Format(time.RFC1123Z) + "\n")
	}
	if h.Subject != "" {
		lines.WriteString("Subject: " + syntax.OneLine(h.Subject) + "\n")
	}
	return lines.String() + "\n"
}

func (w walker) multipart(e entity) error {
	parts := newSplitter(e.body, e.boundary)
	if err := w.preamble(parts, e.charset); err != nil {
		return err
	}
	versions := alternatives{show: w.show}
	for parts.next() {
		if w.count.parts++; w.count.parts > maxParts {
			if err := w.file(entity{mediaType: typeBytes, body: parts.in}); err != nil {
				return err
			}
			break
		}
		if e.mediaType == "multipart/alternative" && w.show != nil {
			w.show = versions.next()
		}
		in := bufio.NewReaderSize(parts, smallBuffer)
		if err := w.entity(newEntity(readFields(in), in, defaultTypeIn(e.mediaType))); err != nil {
			return err
		}
	}
	return versions.finish()
}

// preamble drops what stands before the first part (RFC 2046 section 5.1.1).
// If no part follows soon, the boundary is wrong and this is the message.
func (w walker) preamble(parts *splitter, charset string) error {
	head, whole, err := readHead(parts, largeBuffer)
	if err != nil || whole && (parts.more || len(head) == 0) {
		return err
	}
	return w.text(entity{mediaType: typePlain, charset: charset, body: io.MultiReader(bytes.NewReader(head), parts)})
}
