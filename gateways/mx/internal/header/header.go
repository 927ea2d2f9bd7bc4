// Package header finds the fields at the start of a message, for the checks that
// the gateway makes. It refuses nothing, and copies nothing.
package header

import (
	"bytes"
	"iter"
	"strings"
)

// Max is how much of a message is searched for the end of its header.
const Max = 1 << 20

// Header is what comes before the first empty line of a message.
type Header struct {
	Raw []byte
	// Cut says that the header goes on after Raw.
	Cut bool
}

// Parse takes the start of a message with CRLF line ends: all of it, or more
// than [Max] bytes.
func Parse(start []byte) Header {
	if bytes.HasPrefix(start, []byte("\r\n")) {
		return Header{}
	}
	seen := start[:min(len(start), Max)]
	if end := bytes.Index(seen, []byte("\r\n\r\n")); end >= 0 {
		return Header{Raw: seen[:end+len("\r\n")]}
	}
	return Header{Raw: seen, Cut: len(start) > Max}
}

// Field is a line of a header with those that continue it.
type Field struct {
	// Name is empty if the line is no field.
	Name []byte
	// Value is what follows the colon, with its folds and without its last CRLF.
	Value []byte
	// Size counts all of its bytes.
	Size int
}

// Fields yields the whole header, in order.
func (h Header) Fields() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for rest := h.Raw; len(rest) > 0; {
			size := 0
			for line := range bytes.Lines(rest) {
				if size > 0 && line[0] != ' ' && line[0] != '\t' {
					break
				}
				size += len(line)
			}
			field := Field{Size: size}
			name, value, ok := bytes.Cut(bytes.TrimSuffix(rest[:size], []byte("\r\n")), []byte(":"))
			if name = bytes.TrimRight(name, " \t"); ok && IsName(name) { // RFC 5322 section 4.5
				field.Name, field.Value = name, value
			}
			if rest = rest[size:]; !yield(field) {
				return
			}
		}
	}
}

// IsName reports whether a field may have that name (RFC 5322 sections 2.1.1 and 3.6.8).
func IsName(name []byte) bool {
	return len(name) > 0 && len(name) < 998 && !bytes.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' || r == ':' })
}

// Is reports whether the field has that name, in any case.
func (f Field) Is(name string) bool {
	return len(f.Name) == len(name) && strings.EqualFold(string(f.Name), name)
}

// Count says how many fields have the name.
func (h Header) Count(name string) (n int) {
	for field := range h.Fields() {
		if field.Is(name) {
			n++
		}
	}
	return n
}

// SaysSpam reports whether a field is one with which SpamAssassin, rspamd or
// their like mark spam.
func (h Header) SaysSpam() bool {
	for field := range h.Fields() {
		if field.Is("X-Spam-Flag") || field.Is("X-Spam") || field.Is("X-Spam-Status") {
			if value := bytes.TrimSpace(field.Value); len(value) >= 3 && bytes.EqualFold(value[:3], []byte("yes")) {
				return true
			}
		}
	}
	return false
}

// CanFollow reports whether the message may come straight after other fields. If
// not, its first line would continue the last of them or be lost among them, and
// an empty line has to go between.
func (h Header) CanFollow() bool {
	for first := range h.Fields() {
		// A stray line, such as the From line of an mbox, may lead a real header.
		return first.Name != nil || h.Raw[0] > ' ' && h.Count("From")+h.Count("Subject") > 0
	}
	return true
}
