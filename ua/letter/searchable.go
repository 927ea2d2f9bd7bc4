package letter

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"

	"example.org/ums/ua/internal/latch"
	"example.org/ums/ua/letter/internal/htmltext"
	"example.org/ums/ua/letter/internal/syntax"
	"example.org/ums/ua/letter/internal/transcode"
)

// maxSearchedHeader bounds the bytes of one header that a [Searcher] is shown.
const maxSearchedHeader = 1 << 20

// SearchedField is a header field, with its name in lower case and its value
// unfolded and decoded.
type SearchedField struct{ Name, Value string }

// Searcher receives all in a message that a person might look for. An error from
// either function ends the reading.
type Searcher struct {
	// Header is called first, once. An address that is oddly spelt comes again in
	// its plain form, as a further field of the same name.
	Header func([]SearchedField) error

	// Text is given, as UTF-8, every text part whether shown, attached or one of
	// several alternatives; HTML as text, and then the targets of its links; the
	// header fields of nested messages; and the names of attachments.
	Text func(text io.Reader) error
}

// Search shows the message in r to s. It fails if and only if r or s does.
func Search(r io.Reader, s Searcher) error {
	src := latch.New(r)
	header, e := openSearched(src)
	err := src.Failure()
	if err == nil {
		err = s.Header(header)
	}
	if err == nil {
		err = (&searchWalk{text: s.Text}).entity(e, 1)
	}
	return src.Explain(err)
}

// openSearched is openMessage that keeps every field.
func openSearched(r io.Reader) ([]SearchedField, entity) {
	in, ok := findHeader(r)
	if !ok {
		return nil, newEntity(fields{}, in, typePlain)
	}
	// Each field is kept under its name, a colon and its number.
	var keys []string
	f, size, last := fields{}, 0, ""
	f.read(in, func(name string) string {
		if size += len(f[last]) + len(name) + len(": \r\n"); size > maxSearchedHeader {
			return f.open(name)
		}
		last = name + ":" + strconv.Itoa(len(keys))
		keys = append(keys, last)
		return last
	})
	for _, key := range slices.Backward(keys) {
		if name, _, _ := strings.Cut(key, ":"); slices.Contains(knownFields, name) {
			f[name] = f[key]
		}
	}
	var header []SearchedField
	for _, key := range keys {
		name, _, _ := strings.Cut(key, ":")
		header = appendSearched(header, name, f.text(key))
	}
	return header, newEntity(f, in, typePlain)
}

func appendSearched(header []SearchedField, name, raw string) []SearchedField {
	value := raw
	if strings.Contains(raw, "=?") {
		value = syntax.DecodeWords(raw)
	}
	header = append(header, SearchedField{name, value})
	odd := strings.ContainsAny(raw, `("`) || strings.Contains(raw, " @") || strings.Contains(raw, "@ ")
	if !odd || !slices.Contains(addressFields, name) {
		return header
	}
	var plain []string
	for _, mailbox := range parseMailboxes(raw) {
		mailbox.Address = strings.Join(strings.Fields(syntax.WithoutComments(mailbox.Address)), "") // RFC 5322 section 4.4
		plain = append(plain, mailbox.String())
	}
	if list := strings.Join(plain, ", "); list != value {
		header = append(header, SearchedField{name, list})
	}
	return header
}

// searchWalk goes through a message within the limits that a walker has.
type searchWalk struct {
	text  func(io.Reader) error
	parts int
}

func (w *searchWalk) entity(e entity, depth int) error {
	if e.name != "" {
		if err := w.text(strings.NewReader(e.name)); err != nil {
			return err
		}
	}
	switch form := e.form(); {
	case (form == formMultipart || form == formMessage) && depth > maxDepth:
		return nil
	case form == formMultipart:
		return w.multipart(e, depth)
	case form == formMessage:
		return w.message(e.body, depth)
	case form == formHTML:
		return w.text(htmltext.LinksLast(transcode.DecodeText(e.charset, e.body)))
	case form != formOpaque, strings.HasPrefix(e.mediaType, "text/"), strings.HasPrefix(e.mediaType, "message/"):
		return w.text(transcode.DecodeText(e.charset, e.body))
	}
	return nil
}

func (w *searchWalk) message(r io.Reader, depth int) error {
	header, e := openSearched(r)
	for _, field := range header {
		if err := w.text(strings.NewReader(field.Name + ": " + field.Value)); err != nil {
			return err
		}
	}
	return w.entity(e, depth+1)
}

func (w *searchWalk) multipart(e entity, depth int) error {
	parts := newSplitter(e.body, e.boundary)
	shown := walker{show: func(_ form, text io.Reader) error { return w.text(text) }}
	if err := shown.preamble(parts, e.charset); err != nil {
		return err
	}
	for w.parts < maxParts && parts.next() {
		w.parts++
		in := bufio.NewReaderSize(parts, smallBuffer)
		if err := w.entity(newEntity(readFields(in), in, defaultTypeIn(e.mediaType)), depth+1); err != nil {
			return err
		}
	}
	return nil
}
