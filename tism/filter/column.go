package filter

import (
	"maps"
	"slices"
	"strings"
)

const (
	maxListed = 1024 // the values that a column remembers one by one
	maxStem   = 128  // the bytes of a text that it remembers
	rangeStem = 4    // the bytes of the texts that end a range
)

// A stem is a folded text, or the start of one.
type stem struct {
	text string
	cut  bool
}

// within shortens s to size bytes, and further until a filter that quotes it
// folds it to itself.
func (s stem) within(size int) stem {
	text := clip(s.text, size)
	for fold(text) != text {
		text = clip(text, len(text)-1)
	}
	return stem{text, s.cut || text != s.text}
}

// An extent is the least and the greatest value of one kind.
type extent struct{ least, greatest Value }

// A column sums up the values of one attribute, in bounded memory.
type column struct {
	count   int              // of the records that have it
	extents map[Value]extent // by the first point of each kind
	points  map[Value]bool   // the values that are not text; nil once they are too many
	stems   map[stem]bool    // the texts, within width; nil once they are too many
	width   int
}

func newColumn() *column {
	return &column{extents: map[Value]extent{}, points: map[Value]bool{}, stems: map[stem]bool{}, width: maxStem}
}

func (c *column) add(point Value) {
	c.count++
	kind := point.kind.whole().from
	e, seen := c.extents[kind]
	if !seen || compare(point, e.least) < 0 {
		e.least = point
	}
	if !seen || compare(point, e.greatest) > 0 {
		e.greatest = point
	}
	c.extents[kind] = e
	switch {
	case point.kind == KindString && c.stems != nil:
		c.remember(stem{text: point.text})
		for len(c.stems) > maxListed {
			c.shorten()
		}
	case point.kind != KindString && c.points != nil:
		if c.points[point] = true; len(c.points) > maxListed {
			c.points = nil
		}
	}
}

// shorten halves the stems, or gives them up. It replaces the map, which a
// copy of c may share.
func (c *column) shorten() {
	long := c.stems
	if c.width /= 2; c.width == 0 {
		c.stems = nil
		return
	}
	c.stems = map[stem]bool{}
	for s := range long {
		c.remember(s)
	}
}

// remember adds a stem. One that is cut to nothing would stand for all text, and
// then a range says more.
func (c *column) remember(s stem) {
	if s = s.within(c.width); s == (stem{cut: true}) {
		c.stems = nil
	} else if c.stems != nil {
		c.stems[s] = true
	}
}

// tests returns tests that all of c's values pass, each looser and shorter
// than the last. They end with one that is still narrow.
func (c column) tests(name string, optional bool) []string {
	var tests []string
	for {
		if test := c.test(name, optional); len(tests) == 0 || len(test) < len(tests[len(tests)-1]) {
			tests = append(tests, test)
		}
		switch {
		case c.points != nil && len(c.points) >= len(c.stems):
			c.points = nil
		case c.stems != nil:
			c.shorten()
		default:
			return tests
		}
	}
}

func (c *column) test(name string, optional bool) string {
	var listed, ways []string
	for _, point := range slices.SortedFunc(maps.Keys(c.points), compare) {
		listed = append(listed, point.Literal())
	}
	for _, s := range slices.SortedFunc(maps.Keys(c.stems), func(a, b stem) int { return strings.Compare(a.text, b.text) }) {
		if s.cut {
			ways = append(ways, name+" prefix "+Quote(s.text))
		} else if !c.stems[stem{s.text, true}] {
			listed = append(listed, Quote(s.text))
		}
	}
	for _, kind := range slices.SortedFunc(maps.Keys(c.extents), compare) {
		switch e := c.extents[kind]; {
		case kind == firstText && c.stems == nil:
			least, greatest := stem{text: e.least.text}.within(rangeStem), stem{text: e.greatest.text}.within(rangeStem)
			ways = append(ways, between(name, String(least.text), String(greatest.text)))
			if greatest.cut {
				ways = append(ways, name+" prefix "+Quote(greatest.text))
			}
		case kind == firstText || c.points != nil:
		case kind == firstBool:
			listed = append(listed, slices.Compact([]string{e.least.Literal(), e.greatest.Literal()})...)
		default:
			ways = append(ways, between(name, e.least, e.greatest))
		}
	}
	if len(listed) == 1 {
		ways = append(ways, name+" = "+listed[0])
	} else if len(listed) > 1 {
		ways = append(ways, name+" in ("+strings.Join(listed, ", ")+")")
	}
	if optional {
		ways = append(ways, "not "+name+" any")
	}
	if len(ways) == 1 {
		return ways[0]
	}
	return "(" + strings.Join(ways, " or ") + ")"
}

func between(name string, least, greatest Value) string {
	return name + " >= " + least.Literal() + " and " + name + " <= " + greatest.Literal()
}
