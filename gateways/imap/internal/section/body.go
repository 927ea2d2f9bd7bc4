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
// nowhere. The parts of an enclosed message go under the number of what
// encloses it, and whatever is no multipart is its own part 1.
func find(p *letter.Part, numbers []int) *letter.Part {
	for i, n := range numbers {
		if i > 0 && p.Encloses() {
			p = p.Parts[0]
		}
		switch {
		case p.IsMultipart() && 1 <= n && n <= len(p.Parts):
			p = p.Parts[n-1]
		case n != 1, p.Parts == nil && i < len(numbers)-1:
			return nil
		}
	}
	return p
}

// Picker reports whether a section has the header fields of a name, which is in lower case.
type Picker func(name string) bool

// NewPicker returns that of a section with HEADER.FIELDS, or with HEADER.FIELDS.NOT.
func NewPicker(item *imap.FetchItemBodySection) Picker {
	listed := map[string]bool{}
	for _, name := range slices.Concat(item.HeaderFields, item.HeaderFieldsNot) {
		listed[strings.ToLower(name)] = name != ""
	}
	only := len(item.HeaderFields) > 0
	return func(name string) bool { return listed[name] == only }
}

func selectFields(header *io.SectionReader, item *imap.FetchItemBodySection) (*io.SectionReader, error) {
	only := len(item.HeaderFields) > 0
	fields, blank, err := letter.SelectFields(header, NewPicker(item))
	if only && blank == "" && header.Size() > 0 { // clients look for the end of what they chose
		if blank = "\r\n"; len(fields) > 0 && fields[len(fields)-1] != '\n' {
			fields = append(fields, blank...)
		}
	}
	fields = append(fields, blank...)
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
