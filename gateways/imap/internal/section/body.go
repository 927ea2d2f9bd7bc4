package section

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/ua/letter"
)

// Body returns a BODY section of mail. It calls outline only for a section with
// a part number, and fails only if outline or mail does.
func Body(mail *io.SectionReader, outline func() (*letter.Part, error), item *imap.FetchItemBodySection) (*io.SectionReader, error) {
	section, err := locate(mail, outline, item)
	if err == nil && len(item.HeaderFields)+len(item.HeaderFieldsNot) > 0 {
		section, err = selectFields(section, item)
	}
	if err != nil {
		return nil, err
	}
	offset, size := clip(section.Size(), item.Partial)
	return io.NewSectionReader(section, offset, size), nil
}

// locate returns the whole of a section.
func locate(mail *io.SectionReader, outline func() (*letter.Part, error), item *imap.FetchItemBodySection) (*io.SectionReader, error) {
	if len(item.Part) == 0 {
		return locateOutermost(mail, item.Specifier)
	}
	message, err := outline()
	if err != nil {
		return nil, err
	}
	switch p := find(message, item.Part); {
	case p == nil:
	case item.Specifier == imap.PartSpecifierNone:
		return between(mail, p.Body, p.End), nil
	case item.Specifier == imap.PartSpecifierMIME:
		return between(mail, p.Start, p.Body), nil
	case !p.Encloses(): // only a message has HEADER and TEXT
	case item.Specifier == imap.PartSpecifierHeader:
		return between(mail, p.Parts[0].Start, p.Parts[0].Body), nil
	default:
		return between(mail, p.Parts[0].Body, p.End), nil
	}
	return between(mail, 0, 0), nil
}

func locateOutermost(mail *io.SectionReader, specifier imap.PartSpecifier) (*io.SectionReader, error) {
	whole := between(mail, 0, mail.Size())
	if specifier == imap.PartSpecifierNone {
		return whole, nil
	}
	body, err := letter.HeaderSize(whole)
	if specifier == imap.PartSpecifierText {
		return between(mail, body, mail.Size()), err
	}
	return between(mail, 0, body), err
}

// find follows part numbers from a message, and returns nil if they lead
// nowhere. A message that is no multipart is its own part 1, and the parts of
// an enclosed message go under the number of what encloses it.
func find(message *letter.Part, numbers []int) *letter.Part {
	p, choices := message, partsOf(message)
	for _, n := range numbers {
		if n < 1 || n > len(choices) {
			return nil
		}
		if p = choices[n-1]; p.Encloses() {
			choices = partsOf(p.Parts[0])
		} else {
			choices = p.Parts
		}
	}
	return p
}

func partsOf(message *letter.Part) []*letter.Part {
	if message.IsMultipart() {
		return message.Parts
	}
	return []*letter.Part{message}
}

func selectFields(header io.Reader, item *imap.FetchItemBodySection) (*io.SectionReader, error) {
	listed := map[string]bool{}
	for _, name := range slices.Concat(item.HeaderFields, item.HeaderFieldsNot) {
		listed[strings.ToLower(name)] = name != ""
	}
	fields, err := letter.SelectFields(header, func(name string) bool { return listed[name] == (len(item.HeaderFields) > 0) })
	return io.NewSectionReader(bytes.NewReader(fields), 0, int64(len(fields))), err
}

func between(mail io.ReaderAt, start, end int64) *io.SectionReader {
	return io.NewSectionReader(mail, start, end-start)
}

// clip returns what a partial range, if any, covers of a section of the given size.
func clip(whole int64, partial *imap.SectionPartial) (offset, size int64) {
	if partial == nil {
		return 0, whole
	}
	offset = min(partial.Offset, whole)
	return offset, min(partial.Size, whole-offset)
}
