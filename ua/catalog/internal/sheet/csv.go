package sheet

import (
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"example.org/ums/tism/filter"
	"example.org/ums/ua/catalog/internal/cell"
)

const (
	// separators are in order of preference: a comma is the likeliest to be mere text.
	separators = "\t;|,"
	// noSeparator reads each line as one cell.
	noSeparator = '\x1F'
	// sampled is how many rows decide the separator and the header.
	sampled = 100
)

// declaration is Excel's way to name the separator.
var declaration = regexp.MustCompile(`^(?i)"?sep=([\t;|,:])"?[;,]*\n`)

func readCSV(text string) (*table, error) {
	t := &table{unit: "row"}
	var separator rune
	if d := declaration.FindStringSubmatch(text); d != nil {
		separator, text = rune(d[1][0]), text[len(d[0])-1:]
	} else {
		separator = findSeparator(text)
	}
	if separator == ',' || separator == noSeparator {
		t.usual.Decimal = cell.Point
	}
	if err := t.checkShape(text, separator); err != nil {
		return nil, err
	}
	top := sample(text, separator)
	if len(top) == 0 {
		return t, nil
	}
	at := findHeader(top)
	if at < 0 {
		return nil, t.errorf(top[0].number, "no row names the columns; put their names above the records")
	}
	if at > 0 {
		t.notef(top[at].number, "these are taken for the names of the columns, and what is above them for a title")
	}
	header := top[at]
	if err := t.name(header); err != nil {
		return nil, err
	}
	if err := t.fill(header, lines(text, separator), separator); err != nil {
		return nil, err
	}
	t.dropMargins()
	return t, nil
}

// fill adds the rows below a header.
func (t *table) fill(header line, all iter.Seq[line], separator rune) error {
	tooWide := func(l line) error {
		return t.errorf(l.number, "it has %d cells, and row %d names %d columns; put quotes around a value that has %q in it", l.width, header.number, len(t.names), separator)
	}
	unnamed := map[int]bool{}
	// A row with a separator too many may end in it, or have pushed its cells along
	// into an empty last one. That is ambiguous only if the last cell is ever empty.
	var wide line
	endsEmpty := false
	for l := range all {
		if l.number <= header.number || slices.EqualFunc(l.cells, header.cells, func(a, b placed) bool { return a.Text == b.Text }) {
			continue
		}
		switch used := l.cells[len(l.cells)-1].column + 1; {
		case l.width > header.width && used > len(t.names):
			return tooWide(l)
		case l.width > header.width && used == len(t.names) && wide.number == 0:
			wide = l
		case l.width == header.width && used < len(t.names):
			endsEmpty = true
		}
		if endsEmpty && wide.number > 0 {
			return tooWide(wide)
		}
		l.cells = slices.DeleteFunc(l.cells, func(c placed) bool {
			nameless := c.column >= len(t.names) || t.names[c.column] == ""
			if nameless && !unnamed[c.column] {
				unnamed[c.column] = true
				t.notef(l.number, "column %d has no name, and is left out", c.column+1)
			}
			return nameless
		})
		if err := t.add(l.row); err != nil {
			return err
		}
	}
	return nil
}

// line is a row that is not empty. Its width counts empty cells too.
type line struct {
	row
	width int
	// apart is set if an empty row is just above.
	apart bool
}

func newReader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace, r.ReuseRecord = separator, -1, separator != '\t', true
	return r
}

// lines takes a quote in the midst of a cell for text, as in 12" single.
func lines(text string, separator rune) iter.Seq[line] {
	return func(yield func(line) bool) {
		r := newReader(text, separator)
		r.LazyQuotes = true
		for above := 0; ; {
			fields, err := r.Read()
			if err != nil {
				return // with lazy quotes, only at the end
			}
			l := line{width: len(fields)}
			l.number, _ = r.FieldPos(0)
			for i, field := range fields[:min(len(fields), maxColumns)] {
				if c := cell.Read(field); c.Kind != cell.Blank {
					l.cells = append(l.cells, placed{i, c})
				}
			}
			if len(l.cells) == 0 {
				continue
			}
			if l.apart, above = l.number > above+1, l.number; !yield(l) {
				return
			}
		}
	}
}

// checkShape refuses a quote that is not closed, which would swallow the rows below.
func (t *table) checkShape(text string, separator rune) error {
	for r := newReader(text, separator); ; {
		fields, err := r.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok && errors.Is(err, csv.ErrQuote) {
			return t.errorf(bad.StartLine, `a quote opens a cell and does not close it; inside quotes, write a quote as ""`)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if len(fields) > maxColumns {
			number, _ := r.FieldPos(0)
			return t.errorf(number, "it has more than %d cells", maxColumns)
		}
	}
}

func sample(text string, separator rune) (top []line) {
	for l := range lines(text, separator) {
		if top = append(top, l); len(top) == sampled {
			break
		}
	}
	return top
}

// findSeparator returns the one under which most rows fit a header.
func findSeparator(text string) rune {
	best, most := noSeparator, 0
	for _, separator := range separators {
		top := sample(text[:min(len(text), 1<<20)], separator)
		at := findHeader(top)
		if at < 0 || top[at].width < 2 {
			continue
		}
		score := 0
		for _, l := range top[at:] {
			switch {
			case l.width == top[at].width:
				score += 2
			case l.width > 1:
				score++
			default:
				score--
			}
		}
		if score > most {
			best, most = separator, score
		}
	}
	return best
}

// name takes the names of the columns from a header.
func (t *table) name(header line) error {
	t.names = make([]string, header.cells[len(header.cells)-1].column+1)
	for _, c := range header.cells {
		name := filter.FoldName(c.Text)
		if other := slices.Index(t.names, name); other >= 0 && name != "" {
			return t.errorf(header.number, "columns %d and %d are both called %.60q; rename one", other+1, c.column+1, name)
		}
		t.names[c.column] = name
	}
	return nil
}
