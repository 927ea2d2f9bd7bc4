package cell

import (
	"cmp"
	"fmt"

	"example.org/ums/tism/filter"
)

// Styles holds a set of styles for numbers, and one for dates.
type Styles struct{ Decimal, Dates Style }

// With returns the styles of both.
func (s Styles) With(other Styles) Styles {
	return Styles{s.Decimal | other.Decimal, s.Dates | other.Dates}
}

// Or fills in what s leaves empty.
func (s Styles) Or(other Styles) Styles {
	return Styles{cmp.Or(s.Decimal, other.Decimal), cmp.Or(s.Dates, other.Dates)}
}

// Column gathers what the cells of one column show. Add them all, then ask.
type Column struct {
	count [kinds]int
	shown Styles
	unit  string
	// mixedUnits is set once two numbers have differed in their unit.
	mixedUnits bool
}

// Add takes a cell into account.
func (col *Column) Add(c Cell) {
	col.count[c.Kind]++
	m := c.values
	if m == nil {
		return
	}
	if m.unit != "" {
		col.mixedUnits = col.mixedUnits || col.unit != "" && col.unit != m.unit
		col.unit = m.unit
	}
	switch {
	case m.fits == either:
	case c.Kind == Number:
		col.shown.Decimal |= m.fits
	case c.Kind == Date:
		col.shown.Dates |= m.fits
	}
}

// Kind returns the kind of most of the cells, or else [Word]. Numbers are words
// among codes, and where their units differ.
func (col *Column) Kind() Kind {
	if kind := col.Leaning(); 2*col.count[kind] > col.filled() && (kind != Number || !col.mixedUnits) {
		return kind
	}
	return Word
}

// Leaning returns the typed kind of at least half of the cells, or else [Word].
func (col *Column) Leaning() Kind {
	for kind := Number; kind < kinds; kind++ {
		if n := col.count[kind]; n > 0 && 2*n >= col.filled() && (kind != Number || col.count[Code] == 0) {
			return kind
		}
	}
	return Word
}

func (col *Column) filled() (n int) {
	for _, count := range col.count[Word:] {
		n += count
	}
	return n
}

// Shown returns the styles that the column's values prove, by fitting no other.
func (col *Column) Shown() Styles {
	switch col.Kind() {
	case Number:
		return Styles{Decimal: col.shown.Decimal}
	case Date:
		return Styles{Dates: col.shown.Dates}
	default:
		return Styles{}
	}
}

// Unit returns what stands beside the numbers, and whether it is always the same.
func (col *Column) Unit() (unit string, same bool) { return col.unit, !col.mixedUnits }

// Value returns what a typed cell means. One that can be read in two ways is read
// in the style given, and is an error if that is neither or both.
func (c Cell) Value(styles Styles) (filter.Value, error) {
	m, style := c.values, styles.Decimal
	if c.Kind == Date {
		style = styles.Dates
	}
	switch {
	case m.fits == 0:
		return filter.Value{}, fmt.Errorf("%q does not give the century; save years with four digits, or keep the column as text with --text", c.Text)
	case m.plain:
		return m.first, nil
	case m.fits != either:
		return m.in(m.fits), nil
	case style != 0 && style != either:
		return m.in(style), nil
	case c.Kind == Date:
		return filter.Value{}, fmt.Errorf("%q is ambiguous: it may be %s or %s; say which with --dates dmy or --dates mdy, or write dates as 2006-01-02", c.Text, spell(m.first), spell(m.second))
	}
	return filter.Value{}, fmt.Errorf("%q is ambiguous: it may be %v or %v; say which with --decimal point or --decimal comma", c.Text, m.first, m.second)
}

func spell(date filter.Value) string {
	t, _ := date.Time()
	return t.Format("2 January 2006")
}
