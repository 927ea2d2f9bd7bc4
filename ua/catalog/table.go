package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"example.org/ums/ua/catalog/internal/cell"
	"example.org/ums/ua/catalog/internal/sheet"
	"example.org/ums/ua/internal/quest"
)

// DecimalMark says how to read a number such as 1,234.
type DecimalMark string

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder string

// The decimal marks and orders of dates.
const (
	Point      DecimalMark = "point"
	Comma      DecimalMark = "comma"
	DayFirst   DateOrder   = "dmy"
	MonthFirst DateOrder   = "mdy"
)

// ErrOption marks a [TableOptions] field that has none of its values.
var ErrOption = errors.New("bad option")

// TableOptions settle what a catalogue leaves open. Most need none.
type TableOptions struct {
	Decimal DecimalMark
	Dates   DateOrder
	// Text names columns to keep as text, whatever they look like.
	Text []string
	// Warn hears of rows that are left out, of values that are not of their column's
	// type, and of a later version of the file that cannot be read.
	Warn func(error)
}

func (o TableOptions) reading() (sheet.Options, error) {
	decimal, ok := map[DecimalMark]cell.Style{"": 0, Point: cell.Point, Comma: cell.Comma}[o.Decimal]
	if !ok {
		return sheet.Options{}, fmt.Errorf("%w: the decimal mark is %s or %s, not %q", ErrOption, Point, Comma, o.Decimal)
	}
	dates, ok := map[DateOrder]cell.Style{"": 0, DayFirst: cell.DayFirst, MonthFirst: cell.MonthFirst}[o.Dates]
	if !ok {
		return sheet.Options{}, fmt.Errorf("%w: the order of dates is %s or %s, not %q", ErrOption, DayFirst, MonthFirst, o.Dates)
	}
	return sheet.Options{Styles: cell.Styles{Decimal: decimal, Dates: dates}, Text: o.Text}, nil
}

// Table is a catalogue in a file. When the file is saved again in a form that
// cannot be read, the table keeps the records that it had.
type Table struct {
	holdings
	path    string
	options sheet.Options
	columns []string // as first read

	// What follows belongs to the goroutine that follows the file.
	warnings warnings
	// read is the version last read, and seen the one at the last look.
	read, seen fs.FileInfo
}

var _ quest.Source = (*Table)(nil)

// OpenTable reads a catalogue. An error in it names the row and the cause.
func OpenTable(path string, options TableOptions) (*Table, error) {
	reading, err := options.reading()
	if err != nil {
		return nil, err
	}
	t := &Table{path: path, options: reading, warnings: warnings{warn: options.Warn}}
	s, err := t.load()
	if err != nil {
		return nil, err
	}
	for _, column := range s.Columns {
		t.columns = append(t.columns, column.String())
	}
	if t.read.Mode().IsRegular() { // a pipe can be read only once
		t.follow(t.look)
	}
	return t, nil
}

// Columns describes the attributes as they were first read, as in "price (number)".
func (t *Table) Columns() []string { return t.columns }

// Close stops following the file.
func (t *Table) Close() error {
	if t.stop != nil {
		t.stop()
	}
	return nil
}

func (t *Table) load() (*sheet.Sheet, error) {
	file, err := os.Open(t.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if t.read, err = file.Stat(); err != nil {
		return nil, err
	}
	if t.read.IsDir() {
		return nil, fmt.Errorf("%s is a folder; offer its files with --dir", t.path)
	}
	saved, err := io.ReadAll(io.LimitReader(file, sheet.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	s, err := sheet.Read(saved, t.options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.path, err)
	}
	records := make([]quest.Record, len(s.Records))
	for i, attrs := range s.Records {
		records[i].Attrs = attrs
	}
	for i, note := range s.Notes {
		s.Notes[i] = t.path + ": " + note
	}
	t.warnings.report(s.Notes...)
	t.replace(records)
	return s, nil
}

// look reads a new version once it has stayed the same between two looks, so as
// not to offer half of a row.
func (t *Table) look(context.Context) {
	now, err := os.Stat(t.path)
	before := t.seen
	switch t.seen = now; {
	case err != nil && before != nil:
		return // an editor may be replacing it
	case err == nil && now.Mode().IsRegular() && unchanged(before, now) && !unchanged(t.read, now):
		_, err = t.load()
	}
	if err != nil {
		t.warnings.report(fmt.Sprintf("%v; until that is mended, the %d records read before are offered", err, t.Len()))
	}
}

// unchanged reports whether two looks found the same file, as it was.
func unchanged(a, b fs.FileInfo) bool {
	return a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}
