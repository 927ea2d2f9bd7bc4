package cell

import (
	"cmp"
	"fmt"
	"strings"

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
	// words and numbers hold the first different texts of each kind.
	words, numbers variety
	// codeWidths and numberWidths have a bit for each length that is too short
	// for an ISBN or a telephone number. Bit 0 is for a number that is not just digits.
	codeWidths, numberWidths uint8
}

// variety is a set that stops growing.
type variety map[string]bool

func (v *variety) add(text string) {
	const enough = 100
	if *v == nil {
		*v = variety{}
	}
	if len(*v) < enough {
		(*v)[text] = true
	}
}

// Add takes a cell into account.
func (col *Column) Add(c Cell) {
	switch col.count[c.Kind]++; c.Kind {
	case Word:
		col.words.add(c.Text)
	case Code:
		col.codeWidths |= 1 << len(c.Text)
	case Number:
		col.numbers.add(c.Text)
		if strings.Trim(c.Text, "+0123456789") == "" {
			col.numberWidths |= 1 << len(c.Text)
		} else {
			col.numberWidths |= 1
		}
		if col.unit = cmp.Or(col.unit, c.Unit()); c.values.fits != either {
			col.shown.Decimal |= c.values.fits
		}
	case Date:
		if c.values.fits != either {
			col.shown.Dates |= c.values.fits
		}
	default:
	}
}

// Kind returns the typed kind of at least half of the cells, or else [Word].
// Numbers also prevail over a few words that are often repeated, such as "sold".
func (col *Column) Kind() Kind {
	for kind := Number; kind < kinds; kind++ {
		if n := col.count[kind]; n > 0 && 2*n >= col.filled() && (kind != Number || !col.Coded()) {
			return kind
		}
	}
	if len(col.numbers) > len(col.words) && col.count[Number]+col.count[Word] == col.filled() {
		return Number
	}
	return Word
}

// Doubtful reports whether the column has numbers, and as many cells that are not.
func (col *Column) Doubtful() bool {
	return col.Kind() == Number && 2*col.count[Number] <= col.filled()
}

// Amounts reports whether the column has only numbers, of which some are more than
// digits, as 12.50 is.
func (col *Column) Amounts() bool {
	return col.count[Number] == col.filled() && col.numberWidths&1 != 0
}

// Coded reports whether the column has codes, and numbers that look like more of
// them, as 10115 does beside 01067.
func (col *Column) Coded() bool {
	return col.count[Code] > 0 && col.count[Number] > 0 && col.numberWidths&^col.codeWidths == 0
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

// Unit returns what stands beside the first number that has a unit.
func (col *Column) Unit() string { return col.unit }

// Unit returns what stands beside a number, such as € or kg.
func (c Cell) Unit() string {
	if c.values == nil {
		return ""
	}
	return c.values.unit
}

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
