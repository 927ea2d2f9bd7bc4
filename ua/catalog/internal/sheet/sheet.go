// Package sheet reads a catalogue, in CSV or JSON Lines, into typed records.
//
// The same table gives the same records however it was saved. Where a value can be
// read in two ways, [Read] fails with the row and the cause. Whatever it leaves out,
// or cannot read as its column's type, it tells in a note.
package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.org/ums/tism/filter"
	"example.org/ums/ua/catalog/internal/cell"
)

// The bounds of a catalogue.
const (
	MaxBytes = 32 << 20
	MaxRows  = 200_000
	maxCells = 2_000_000
	// maxColumns counts those that are empty too.
	maxColumns = 1024
)

// Options settle what a file leaves open.
type Options struct {
	Styles cell.Styles
	// Text names the columns to keep as text.
	Text []string
}

// Sheet is a catalogue as read.
type Sheet struct {
	Records []filter.Attrs
	Columns []Column
	Notes   []string
}

// Column is an attribute of the records.
type Column struct {
	Name string
	Kind cell.Kind
}

// Read reads a catalogue. Its content tells the format, whatever the file is called.
func Read(saved []byte, options Options) (*Sheet, error) {
	if len(saved) > MaxBytes {
		return nil, fmt.Errorf("it is larger than %d MiB; split it, and offer each part", MaxBytes>>20)
	}
	if bytes.HasPrefix(saved, []byte("PK\x03\x04")) || bytes.HasPrefix(saved, []byte("\xD0\xCF\x11\xE0")) {
		return nil, errors.New("it is a spreadsheet's own file; save it as CSV")
	}
	text, err := decode(saved)
	if err != nil {
		return nil, err
	}
	read := readCSV
	if looksLikeJSON.MatchString(text) {
		read = readJSON
	}
	t, err := read(text)
	if err != nil {
		return nil, err
	}
	if len(t.rows) == 0 {
		return &Sheet{Notes: []string{"it has no records yet; a catalogue is a row of column names with rows under it, or one JSON object a line"}}, nil
	}
	return t.typed(options)
}

var (
	looksLikeJSON = regexp.MustCompile(`^(\s|(//|#).*\n)*(\[\s*)?(\{\s*["}']|\]\s*$)`)
	lineEnds      = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// fenced is a table copied from a chat, with the marks of its code block.
	fenced = regexp.MustCompile("^```\\w*(\n(?s:.*)\n)```\\s*$")
)

// decode gives the text of a file, with LF line ends. It is UTF-8, or what its byte order mark says.
func decode(saved []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err != nil {
		return "", err
	}
	text, number := lineEnds.Replace(string(decoded)), 0
	for l := range strings.Lines(strings.TrimRight(text, "\x00\n")) {
		if number++; !utf8.ValidString(l) || strings.ContainsRune(l, 0) {
			return "", fmt.Errorf(`row %d: %.40q is not text in UTF-8; save the file again in UTF-8, which a spreadsheet calls "CSV UTF-8"`, number, strings.TrimSpace(l))
		}
	}
	return fenced.ReplaceAllString(text, "$1"), nil
}

// table is a catalogue in either format, before its columns have types.
type table struct {
	// unit is what the format calls a row.
	unit  string
	names []string
	rows  []row
	cells int
	notes []string
	// usual is the style in which the format has numbers, if it has one.
	usual cell.Styles
	// quoted marks the columns whose values the file itself calls text.
	quoted map[int]bool
}

// row has only the cells that are filled, so a sparse table costs what its file does.
type row struct {
	number int
	cells  []placed
}

type placed struct {
	column int
	cell.Cell
}

func (t *table) add(r row) error {
	if len(r.cells) == 0 {
		return nil
	}
	t.rows, t.cells = append(t.rows, r), t.cells+len(r.cells)
	if len(t.rows) > MaxRows || t.cells > maxCells {
		return t.errorf(r.number, "a catalogue may have %d records and %d values; split it, and offer each part", MaxRows, maxCells)
	}
	return nil
}

func (t *table) errorf(row int, format string, args ...any) error {
	return fmt.Errorf("%s %d: %w", t.unit, row, fmt.Errorf(format, args...))
}

func (t *table) notef(row int, format string, args ...any) {
	t.notes = append(t.notes, t.errorf(row, format, args...).Error())
}
