package sheet

import (
	"regexp"
	"slices"

	"example.org/ums/ua/catalog/internal/cell"
)

// maxAbove bounds the rows of a title.
const maxAbove = 20

// findHeader returns which row names the columns, or -1. It is the first that is
// words, and spans the columns which most rows fill.
func findHeader(top []line) int {
	found := -1
	for i, l := range top[:min(len(top), maxAbove)] {
		if !l.isWords() {
			continue
		}
		unnamed, spans := l.lacks(top[i+1:])
		switch {
		case !spans:
		case found < 0:
			found = i
		case unnamed == 0 && l.heads(top[i+1:]) && (l.apart || len(l.cells) > len(top[found].cells)) &&
			!slices.ContainsFunc(top[found:i], func(between line) bool { return !between.isWords() }):
			// What came first was a wide title, or names for groups of columns.
			found = i
		}
	}
	// A row of several words is passed over only for good cause. Without one, it is the
	// rows below that are too wide, which is an error that the caller can name.
	first := slices.IndexFunc(top[:min(len(top), maxAbove)], func(l line) bool { return l.isWords() && len(l.cells) > 1 })
	if found < 0 {
		return first
	}
	if l := top[found]; first >= 0 && first < found && !l.heads(top[found+1:]) &&
		(found == len(top)-1 || !l.apart && len(l.cells) <= len(top[first].cells)+1) {
		return first
	}
	return found
}

// isWords allows for a few columns that are named by a year.
func (r row) isWords() bool {
	years := 0
	for _, c := range r.cells {
		if yearName.MatchString(c.Text) {
			years++
		} else if c.Kind > cell.Word {
			return false
		}
	}
	return years == 0 || years > 1 && years < len(r.cells)
}

var yearName = regexp.MustCompile(`^(19|20)\d\d$`)

// lacks counts the columns that r leaves empty, of those that at least half of the
// rows below fill. It spans them if it lacks at most one, and not the last.
func (r row) lacks(below []line) (unnamed int, spans bool) {
	filled := map[int]int{}
	for _, l := range below {
		for _, c := range l.cells {
			filled[c.column]++
		}
	}
	for _, c := range r.cells {
		delete(filled, c.column)
	}
	spans = true
	for column, n := range filled {
		if 2*n >= len(below) {
			unnamed++
			spans = spans && column < r.cells[len(r.cells)-1].column
		}
	}
	return unnamed, spans && unnamed <= 1 && unnamed < len(r.cells)
}

// heads reports whether r has a word above each typed value of the next row, of
// which there is at least one. A record seldom has.
func (r row) heads(below []line) bool {
	if len(below) == 0 {
		return false
	}
	typed := false
	for _, c := range below[0].cells {
		if c.Kind.Typed() {
			if typed = true; !slices.ContainsFunc(r.cells, func(above placed) bool { return above.column == c.column && above.Kind == cell.Word }) {
				return false
			}
		}
	}
	return typed
}

var totalLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum|summe|gesamt|totaal|totale):?$`)

// dropMargins leaves out a row of units under the header, and one of totals at the end.
func (t *table) dropMargins() {
	if len(t.rows) < 2 {
		return
	}
	last := t.rows[len(t.rows)-1]
	if totalLabel.MatchString(last.cells[0].Text) && len(last.cells) > 1 &&
		!slices.ContainsFunc(last.cells[1:], func(c placed) bool { return c.Kind != cell.Number }) {
		t.notef(last.number, "it is taken for totals, and left out")
		t.rows = t.rows[:len(t.rows)-1]
	}
	first, columns := t.rows[0], t.survey(t.rows[1:min(len(t.rows), sampled)])
	if !slices.ContainsFunc(first.cells, func(c placed) bool { return c.Kind > cell.Word || !columns[c.column].Kind().Typed() }) {
		t.notef(first.number, "it is taken for units, and left out")
		t.rows = t.rows[1:]
	}
}
