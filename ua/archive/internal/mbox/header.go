package mbox

import (
	"bytes"
	"encoding/csv"
	"mime"
	"slices"
	"strconv"
	"strings"

	"example.org/ums/ua/intake"
)

// maxValue bounds what is kept of one field.
const maxValue = 16 << 10

// header gathers what a message's header says of its place in the file.
type header struct {
	fields  map[string]string // the first of each bookkeeping field, unfolded
	current string            // the one that a folded line continues
	length  int64             // Content-Length, or -1
	own     *stamp
	// foreign is set after a field that is not bookkeeping, and relayed after one
	// that a mail server wrote. What follows that may be the sender's invention.
	foreign, relayed bool
	pseudo           bool
}

func (h *header) add(line []byte) {
	if line[0] == ' ' || line[0] == '\t' {
		if value := h.fields[h.current]; h.current != "" && len(value) < maxValue {
			h.fields[h.current] = value + string(bytes.TrimRight(line, "\r\n"))
		}
		return
	}
	before, after, _ := bytes.Cut(line, []byte(":"))
	name, value := strings.ToLower(string(before)), bytes.TrimSpace(after)
	_, repeated := h.fields[name]
	_, stated := h.fields["status"]
	switch h.current = ""; {
	case strings.EqualFold(name, stampField) && !h.foreign && h.own == nil:
		h.own = parseStamp(string(value))
	case !intake.IsBookkeeping(name):
		h.foreign, h.relayed = true, h.relayed || name == "received"
		h.pseudo = h.pseudo || name == "subject" && bytes.Contains(value, []byte("FOLDER INTERNAL DATA"))
	case repeated, h.own != nil && stated:
	case (h.relayed || h.own != nil) && (strings.HasPrefix(name, "x-mozilla") || name == "x-gmail-labels"):
	default:
		h.keep(name, string(value[:min(len(value), maxValue)]))
	}
}

func (h *header) keep(name, value string) {
	if h.fields == nil {
		h.fields = map[string]string{}
	}
	h.fields[name], h.current = value, name
	if length, err := strconv.ParseInt(value, 10, 64); err == nil && name == "content-length" {
		h.length = length
	}
}

// letters has the flags that Status and X-Status spell.
var letters = []struct{ field, letter, flag string }{
	{"status", "R", `\Seen`},
	{"x-status", "A", `\Answered`},
	{"x-status", "F", `\Flagged`},
	{"x-status", "T", `\Draft`},
	{"x-status", "D", `\Deleted`},
}

// mozillaBits has those that Thunderbird keeps, in hexadecimal.
var mozillaBits = []struct {
	field string
	bit   uint64
	flag  string
}{
	{"x-mozilla-status", 0x1, `\Seen`},
	{"x-mozilla-status", 0x2, `\Answered`},
	{"x-mozilla-status", 0x4, `\Flagged`},
	{"x-mozilla-status", 0x1000, "$Forwarded"},
	{"x-mozilla-status2", 0x200000, `\Deleted`},
}

const mozillaExpunged = 0x8

func (h *header) has(field string, bit uint64) bool {
	bits, _ := strconv.ParseUint(h.fields[field], 16, 32)
	return bits&bit != 0
}

func (h *header) flags() (flags []string) {
	for _, l := range letters {
		// A Status field may also be the sender's, such as "Status: Resolved".
		if value := h.fields[l.field]; strings.Contains(value, l.letter) && strings.ToUpper(value) == value {
			flags = append(flags, l.flag)
		}
	}
	for _, m := range mozillaBits {
		if h.has(m.field, m.bit) {
			flags = append(flags, m.flag)
		}
	}
	keywords := h.fields["x-keywords"] + " " + h.fields["x-mozilla-keys"]
	for keyword := range strings.FieldsSeq(keywords) {
		if h.own != nil {
			flags = append(flags, keyword)
		} else {
			flags = slices.AppendSeq(flags, strings.FieldsFuncSeq(keyword, func(r rune) bool { return r == ',' }))
		}
	}
	return flags
}

// labels reads Gmail's list, which has commas between names and quotes around some.
func (h *header) labels() []string {
	value, ok := h.fields["x-gmail-labels"]
	if !ok {
		return nil
	}
	if decoded, err := new(mime.WordDecoder).DecodeHeader(value); err == nil {
		value = decoded
	}
	list := csv.NewReader(strings.NewReader(value))
	list.LazyQuotes, list.TrimLeadingSpace = true, true
	labels, _ := list.Read()
	return append([]string{}, labels...)
}

// describe completes an entry whose bounds are known.
func (h *header) describe(e Entry, first bool) Entry {
	e.Flags, e.Labels = h.flags(), h.labels()
	e.Void = h.own == nil && (h.has("x-mozilla-status", mozillaExpunged) || first && h.pseudo && h.fields["x-imap"] != "")
	if h.own != nil {
		e.Key, e.Received, e.first = h.own.key, h.own.received, h.own.end
		if h.own.unended {
			e.last--
		}
	}
	e.last = max(e.first, e.last)
	return e
}
