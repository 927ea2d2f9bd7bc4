package sheet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.org/ums/tism/filter"
	"example.org/ums/ua/catalog/internal/cell"
)

func (t *table) survey(rows []row) []cell.Column {
	columns := make([]cell.Column, len(t.names))
	for _, r := range rows {
		for _, c := range r.cells {
			columns[c.column].Add(c.Cell)
		}
	}
	return columns
}

// plan is how one column is read.
type plan struct {
	Column
	styles cell.Styles
	// asText is the user's wish, which counts for more than a stated kind.
	asText bool
	// doubtful is set if the column may as well be text.
	doubtful bool
	unit     string
	// strays counts the words in a column of another kind.
	strays int
	// stray is the first of them.
	stray    string
	strayRow int
}

// plans decides each column's kind and style. The user's word counts most, then
// what the column shows, then the other columns, then the format.
func (t *table) plans(options Options) ([]plan, error) {
	columns, plans := t.survey(t.rows), make([]plan, len(t.names))
	for _, name := range options.Text {
		i := slices.Index(t.names, filter.FoldName(name))
		if i < 0 {
			return nil, fmt.Errorf("--text names %q, and the columns are %s", name, strings.Join(t.names, ", "))
		}
		columns[i], plans[i].asText = cell.Column{}, true
	}
	var shown cell.Styles
	for i := range columns {
		if kind := columns[i].Kind(); t.quoted[i] && kind.Typed() && kind != cell.Date && !columns[i].Amounts() {
			t.notef(t.firstIn(i).number, "%s is text, since its values are in quotes", t.names[i])
			columns[i] = cell.Column{}
		}
		shown = shown.With(columns[i].Shown())
	}
	for i, column := range columns {
		p := plan{Column: Column{t.names[i], column.Kind()}, asText: plans[i].asText, unit: column.Unit(), styles: options.Styles.Or(column.Shown()).Or(shown)}
		// JSON says of each value whether it is text.
		p.doubtful = t.quoted == nil && column.Doubtful()
		switch {
		case column.Coded():
			t.notef(t.firstIn(i).number, "%s is text, since its values are codes, which a number would not keep", p.Name)
		case p.Kind != cell.Number:
		case p.unit != "":
			t.notef(t.firstIn(i).number, "%s is read as numbers, without the %q", p.Name, p.unit)
		case dateName.MatchString(p.Name):
			if first := t.firstIn(i); dayCount.MatchString(first.cells[0].Text) {
				t.notef(first.number, "%s is read as numbers; if %s is a spreadsheet's count of days, format the column as dates and save it again", p.Name, first.cells[0].Text)
			}
		}
		plans[i] = p
	}
	return plans, nil
}

var (
	dateName = regexp.MustCompile(`date|datum|published|released|created|modified|added|acquired`)
	dayCount = regexp.MustCompile(`^\d{5}$`)
)

// firstIn returns the first cell of a column that has one, as a row.
func (t *table) firstIn(column int) row {
	for _, r := range t.rows {
		if i := slices.IndexFunc(r.cells, func(c placed) bool { return c.column == column }); i >= 0 {
			return row{r.number, r.cells[i : i+1]}
		}
	}
	return row{}
}

// typed turns the rows into records.
func (t *table) typed(options Options) (*Sheet, error) {
	plans, err := t.plans(options)
	if err != nil {
		return nil, err
	}
	s := &Sheet{Records: make([]filter.Attrs, 0, len(t.rows))}
	used := make([]bool, len(plans))
	var repeats repeats
	for _, r := range t.rows {
		attrs := make(filter.Attrs, len(r.cells))
		for _, c := range r.cells {
			p := &plans[c.column]
			if c.Kind == cell.Gap && p.Kind.Typed() {
				continue
			}
			if attrs[p.Name], err = p.read(c.Cell, r.number, t.usual); err != nil {
				return nil, t.errorf(r.number, "in %s, %w", p.Name, err)
			}
			used[c.column] = true
		}
		if len(attrs) == 0 {
			continue
		}
		if err := attrs.Check(); err != nil {
			return nil, t.errorf(r.number, "%w; shorten it, or take columns out", err)
		}
		if !repeats.has(attrs, r.number) {
			s.Records = append(s.Records, attrs)
		}
	}
	if repeats.count > 0 {
		t.notef(repeats.row, "it is the same as %s %d, and equal records are offered once (%d left out); to offer each, add a column that tells them apart", t.unit, repeats.original, repeats.count)
	}
	for i, p := range plans {
		if used[i] {
			s.Columns = append(s.Columns, p.Column)
		}
		if p.strays > 0 {
			t.notef(p.strayRow, "%s", p.explain())
		}
	}
	s.Notes = t.notes
	return s, nil
}

func (p *plan) read(c cell.Cell, row int, usual cell.Styles) (filter.Value, error) {
	if err := p.admit(c, row); err != nil {
		return filter.Value{}, fmt.Errorf("%w; mend it, or keep the whole column as text with --text %s", err, p.Name)
	}
	if p.asText || !c.Stated && (!p.Kind.Typed() || c.Kind != p.Kind) {
		return filter.String(c.Text), nil
	}
	styles := p.styles
	if !strings.Contains(c.Text, ",") {
		// No program writes 1,234 unless it follows some country's custom.
		styles = styles.Or(usual)
	}
	return c.Value(styles)
}

var kindNames = map[cell.Kind]struct{ one, many string }{
	cell.Number: {"a number", "numbers"}, cell.Date: {"a date", "dates"}, cell.Truth: {"true or false", "true or false"},
}

// admit refuses a cell that a comparison would wrongly miss, or that leaves its column's
// kind in doubt. A mere word among values, such as "free", is only counted.
func (p *plan) admit(c cell.Cell, row int) error {
	switch {
	case !p.Kind.Typed() || c.Kind == cell.Gap || c.Stated:
	case c.Kind == p.Kind && c.Unit() != "" && c.Unit() != p.unit:
		return fmt.Errorf("%.40q is not in %q, as the numbers above it are", c.Text, p.unit)
	case c.Kind == p.Kind:
	case c.Kind == cell.Code:
		return fmt.Errorf("%.40q looks like a code, and other values are %s", c.Text, kindNames[p.Kind].many)
	case p.doubtful || strings.ContainsFunc(c.Text, unicode.IsDigit):
		return fmt.Errorf("%.40q is not %s, as other values are", c.Text, kindNames[p.Kind].one)
	default:
		if p.strays++; p.strays == 1 {
			p.stray, p.strayRow = c.Text, row
		}
	}
	return nil
}

func (p *plan) explain() string {
	cause := fmt.Sprintf("in %s, %.40q is not %s", p.Name, p.stray, kindNames[p.Kind].one)
	if p.strays > 1 {
		cause += fmt.Sprintf(" (nor are %d more)", p.strays-1)
	}
	return cause + ", and is offered as text; mend it, or keep the whole column as text with --text " + p.Name
}

func (c Column) String() string {
	return c.Name + " (" + map[cell.Kind]string{cell.Word: "text", cell.Number: "number", cell.Date: "time", cell.Truth: "bool"}[c.Kind] + ")"
}
