package letter

import (
	"bufio"
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/ums/ua/letter/internal/syntax"
	"example.org/ums/ua/letter/internal/transcode"
)

// fields holds the unfolded bytes of the known header fields, by lower-case
// name. The others are skipped, so a header of any size fits.
type fields map[string][]byte

var (
	addressFields = []string{"from", "sender", "to", "cc", "bcc", "reply-to"}
	knownFields   = append([]string{
		"subject", "date", "message-id", "in-reply-to", "references", "mime-version",
		"content-type", "content-disposition", "content-transfer-encoding",
		"content-id", "content-description", "content-language", "content-location",
	}, addressFields...)
)

// otherFieldPrefixes begin the names of the fields that relays and mailers add,
// which can put the known ones a long way down.
var otherFieldPrefixes = []string{
	"received", "return-path", "delivered-to", "envelope-to", "authentication-results",
	"arc-", "dkim-", "content-", "list-", "resent-", "x-",
}

// readFields reads a header and leaves in at the body. It ignores a failure of
// in, which whoever reads on will meet again.
func readFields(in *bufio.Reader) fields {
	f := fields{}
	return f.read(in, f.open)
}

// read keeps the lines of each field under the name that open gives for it.
func (f fields) read(in *bufio.Reader, open func(name string) string) fields {
	current := "" // the kept field that a folded line continues
	for begun := false; ; begun = true {
		start, _ := in.Peek(maxFieldName)
		name, length := fieldName(start)
		switch {
		case len(start) == 0:
			return f
		case isBlankLine(start):
			f.readLine(in, "")
			return f
		case name != "":
			_, _ = in.Discard(length)
			current = open(name)
			f.readLine(in, current)
		case begun && isFolded(start):
			f.readLine(in, current)
		case !skipStrayLines(in):
			return f
		}
	}
}

// open returns the name under which a field's lines are kept, or "" to skip
// them. Of a repeated field the first counts, except that address lists add up
// (RFC 5322 section 4.5.3).
func (f fields) open(name string) string {
	value, repeated := f[name]
	switch {
	case !repeated && slices.Contains(knownFields, name):
		f[name] = nil
		return name
	case repeated && slices.Contains(addressFields, name) && len(value) < maxField:
		f[name] = append(value, ',')
		return name
	}
	return ""
}

// readLine adds the rest of a line, however long, to the named field.
func (f fields) readLine(in *bufio.Reader, name string) {
	for {
		piece, err := in.ReadSlice('\n')
		if name != "" {
			piece = bytes.TrimRight(piece, "\r\n")
			f[name] = append(f[name], piece[:min(len(piece), maxField-len(f[name]))]...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// skipStrayLines passes over lines that are not fields, such as a badly folded
// one, if the header goes on after them. If it does not, they are a body that
// lacks its empty line.
func skipStrayLines(in *bufio.Reader) bool {
	ahead, _ := in.Peek(smallBuffer)
	offset, _ := findFamiliarField(ahead)
	_, _ = in.Discard(offset)
	return offset > 0
}

// findFamiliarField returns the offset of the first line that is surely a
// header field, if one comes before an empty line.
func findFamiliarField(text []byte) (offset int, ok bool) {
	for line := range bytes.Lines(text) {
		if isBlankLine(line) {
			break
		}
		name, _ := fieldName(line)
		begins := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		if slices.Contains(knownFields, name) || slices.ContainsFunc(otherFieldPrefixes, begins) {
			return offset, true
		}
		offset += len(line)
	}
	return 0, false
}

func isBlankLine(text []byte) bool {
	return bytes.HasPrefix(text, []byte("\n")) || bytes.HasPrefix(text, []byte("\r\n"))
}

// isFolded reports whether a line continues a field (RFC 5322 section 2.2.3).
func isFolded(line []byte) bool { return len(line) > 0 && (line[0] == ' ' || line[0] == '\t') }

const maxFieldName = 128

// fieldName returns the lower-case name of the field that text starts with, and
// its length up to and including the colon. It accepts white space before the
// colon (RFC 5322 section 4.5), but not the quotes and brackets that would make
// fields of JSON or markup.
func fieldName(text []byte) (name string, length int) {
	before, _, ok := bytes.Cut(text[:min(len(text), maxFieldName)], []byte(":"))
	trimmed := bytes.TrimRight(before, " \t")
	if !ok {
		return "", 0
	}
	lower := make([]byte, 0, maxFieldName)
	for _, c := range trimmed {
		if isOutsideFieldName(rune(c)) {
			return "", 0
		}
		lower = append(lower, byte(unicode.ToLower(rune(c))))
	}
	return string(lower), len(before) + 1
}

func isOutsideFieldName(r rune) bool {
	return r <= ' ' || r > '~' || r == '"' || r == '<' || r == '{'
}

// text returns a field's value as UTF-8.
func (f fields) text(name string) string {
	if utf8.Valid(f[name]) {
		return fieldText("", f[name])
	}
	return fieldText(f.charset(), f[name])
}

// charset returns that of the body.
func (f fields) charset() string {
	_, params := syntax.ParseParams(string(f["content-type"]))
	return params["charset"]
}

// fieldText converts a value to UTF-8. One that is not already so (RFC 6532) is
// taken to be in the body's charset, or else in windows-1252.
func fieldText(label string, raw []byte) string {
	switch raw = bytes.Trim(raw, " \t"); {
	case utf8.Valid(raw):
		return strings.TrimSpace(string(raw))
	case transcode.ReadAsUTF8(label):
		label = "windows-1252"
	}
	return transcode.DecodeBytes(label, raw)
}
