package filter

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// maxListed is how many digests a column remembers.
	maxListed = 1024
	// fewTexts is how many digests are told apart well enough by two letters.
	fewTexts = 32
)

// An extent is the least and the greatest value of one kind.
type extent struct{ least, greatest Value }

// A column sums up the values of one attribute, in bounded memory. Its tests are
// public, so none of them gives a value.
type column struct {
	name    string
	count   int              // of the records that have it
	extents map[Value]extent // by the first point of each kind
	digests map[digest]bool  // of the texts; nil once they are too many
}

func newColumn(name string) *column {
	return &column{name: name, extents: map[Value]extent{}, digests: map[digest]bool{}}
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
	if point.kind == KindString && c.digests != nil {
		if c.digests[digestOf(c.name, point.text)] = true; len(c.digests) > maxListed {
			c.digests = nil
		}
	}
}

// tests returns tests that all of c's values pass, each looser than the last.
// They end with one that is short and still narrow.
func (c *column) tests(optional bool) []string {
	name := writeName(c.name)
	var ways []string
	if _, ok := c.extents[firstBool]; ok {
		ways = append(ways, name+" in (false, true)")
	}
	if e, ok := c.extents[firstNumber]; ok {
		ways = append(ways, between(name, e.roundNumbers()))
	}
	if e, ok := c.extents[firstTime]; ok {
		ways = append(ways, between(name, e.wholeYears()))
	}
	if optional {
		ways = append(ways, "not "+name+" any")
	}
	if _, ok := c.extents[firstText]; !ok {
		return []string{anyOf(ways)}
	}
	var tests []string
	for _, text := range c.textTests(name) {
		tests = append(tests, anyOf(append([]string{text}, ways...)))
	}
	return tests
}

// textTests lists digests in ever fewer letters, for as long as they rule out half
// of all text. Past that, the texts are many, and it tells the range of their initials.
func (c *column) textTests(name string) (tests []string) {
	width := digestWidth
	if len(c.digests) <= fewTexts {
		width--
	}
	for ; c.digests != nil; width-- {
		words := map[string]bool{}
		for d := range c.digests {
			words[d.spell(width)] = true
		}
		if 2*len(words) > 1<<(letterBits*width) {
			break
		}
		tests = append(tests, name+" digest "+Quote(strings.Join(slices.Sorted(maps.Keys(words)), " ")))
		if width == 1 {
			return tests
		}
	}
	e := c.extents[firstText]
	initials := extent{initial(e.least), initial(e.greatest)}
	return append(tests, "("+between(name, initials)+" or "+name+" prefix "+initials.greatest.Literal()+")")
}

// initial returns the first character of folded text, or nothing if a filter
// would fold that to another.
func initial(point Value) Value {
	_, size := utf8.DecodeRuneInString(point.text)
	if first := point.text[:size]; fold(first) == first {
		return String(first)
	}
	return firstText
}

// roundNumbers widens e to numbers of one significant digit, at least ten apart.
func (e extent) roundNumbers() extent {
	return extent{roundOutward(e.least, -1), roundOutward(e.greatest, 1)}
}

// roundOutward returns the nearest round number that is beyond point in a
// direction. The least may be the point itself.
func roundOutward(point Value, direction int) Value {
	f, _ := point.Float()
	power := int(math.Log10(max(math.Abs(f), 10)))
	for digit := int(math.Floor(f / math.Pow10(power))); ; digit += direction {
		round, err := strconv.ParseFloat(strconv.Itoa(digit)+"e"+strconv.Itoa(power), 64)
		if err != nil {
			round = math.Copysign(math.MaxFloat64, round)
		}
		bound := Float(round).point()
		if order := compare(bound, point); order == direction || order == 0 && (direction < 0 || err != nil) {
			return bound
		}
	}
}

// wholeYears widens e to the start of its first year and the end of its last.
func (e extent) wholeYears() extent {
	newYear := func(year int) time.Time { return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC) }
	return extent{Time(newYear(e.least.time().Year())), Time(newYear(e.greatest.time().Year() + 1).Add(-time.Microsecond))}
}

func between(name string, e extent) string {
	return name + " >= " + e.least.Literal() + " and " + name + " <= " + e.greatest.Literal()
}

func anyOf(ways []string) string {
	if len(ways) == 1 {
		return ways[0]
	}
	return "(" + strings.Join(ways, " or ") + ")"
}
