// Package filter is the language in which people say what they want or have.
package filter

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The bounds of a filter.
const (
	MaxLength  = 4 << 10
	MaxDepth   = 16
	MaxClauses = 64
	MaxOffers  = 8
)

// The refusals of this package.
var (
	ErrSyntax  = errors.New("bad filter")
	ErrTooWide = errors.New("the offer matches everything")
	ErrEmpty   = errors.New("the offer matches nothing")
)

// SyntaxError says where a filter is wrong, and how to mend it.
type SyntaxError struct {
	Text, Problem, Mend string
	Column              int
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("bad filter: column %d: %s; %s", e.Column, e.Problem, e.Mend)
}
func (e *SyntaxError) Unwrap() error { return ErrSyntax }

type lit struct {
	name, op string
	values   []Value
	not      bool
}

type compiled struct {
	text    string
	clauses [][]lit
}

// Filter is an immutable condition on attributes. The zero Filter matches nothing.
type Filter struct{ c *compiled }

// Key is equal for filters with the same String.
type Key string

var tokens = regexp.MustCompile(`"(\\.|[^"\\])*"|[<>=!]+|[^\s<>=!(),"\[\]]+|\S`)

// Parse reads a filter.
func Parse(text string) (Filter, error) {
	at := tokens.FindAllStringIndex(text, -1)
	var failed error
	peek := func() string {
		if len(at) == 0 || failed != nil {
			return ""
		}
		return text[at[0][0]:at[0][1]]
	}
	fail := func(want string) {
		column := len(text)
		if len(at) > 0 {
			column = at[0][0]
		}
		if failed == nil {
			failed = &SyntaxError{Text: text, Column: column + 1, Problem: "this is not " + want, Mend: `write a test such as author = "John Steinbeck"`}
		}
	}
	take := func(word string) bool {
		if !strings.EqualFold(peek(), word) {
			return false
		}
		at = at[1:]
		return true
	}
	value := func() Value {
		v := ParseValue(peek())
		if v.kind == KindString {
			s, err := strconv.Unquote(peek())
			if err != nil {
				fail("a value")
				return v
			}
			v = String(s)
		}
		at = at[1:]
		return v
	}
	join := func(a, b [][]lit, and bool) (out [][]lit) {
		if !and {
			return append(a, b...)
		}
		if len(a)*len(b) > MaxClauses {
			fail("short enough")
			return nil
		}
		for _, x := range a {
			for _, y := range b {
				out = append(out, slices.Concat(x, y))
			}
		}
		return out
	}
	var or, unary func(not bool) [][]lit
	or = func(not bool) [][]lit {
		and := func() [][]lit {
			a := unary(not)
			for take("and") {
				a = join(a, unary(not), !not)
			}
			return a
		}
		a := and()
		for take("or") {
			a = join(a, and(), not)
		}
		return a
	}
	unary = func(not bool) [][]lit {
		if take("not") {
			return unary(!not)
		}
		if take("(") {
			a := or(not)
			if !take(")") {
				fail(")")
			}
			return a
		}
		l := lit{name: FoldName(peek()), not: not}
		if l.name == "" {
			fail("a name")
			return nil
		}
		at = at[1:]
		switch l.op = strings.ToLower(peek()); l.op {
		case "any":
			at = at[1:]
		case "in":
			at = at[1:]
			if !take("(") && !take("[") {
				fail("a list")
			}
			for more := true; more; more = take(",") {
				l.values = append(l.values, value())
			}
			if !take(")") && !take("]") {
				fail(")")
			}
		case "=", "!=", "<", "<=", ">", ">=", "prefix", "suffix", "contains", "like":
			at = at[1:]
			l.values = []Value{value()}
		default:
			fail("a comparison")
		}
		return [][]lit{{l}}
	}
	if len(text) > MaxLength {
		fail("short enough")
	}
	clauses := or(false)
	if len(at) > 0 {
		fail("and or or")
	}
	if failed != nil {
		return Filter{}, failed
	}
	return Filter{&compiled{strings.TrimSpace(text), clauses}}, nil
}

func (l lit) match(v Value) bool {
	return l.not != (v.kind != KindNone && (l.op == "any" || slices.ContainsFunc(l.values, func(w Value) bool {
		a, b := fold(v.text), fold(w.text)
		order := cmp.Or(cmp.Compare(a, b), cmp.Compare(v.bits, w.bits))
		x, okx := v.Float()
		y, oky := w.Float()
		if okx && oky {
			order = cmp.Compare(x, y)
		} else if v.kind != w.kind {
			return false
		}
		switch l.op {
		case "=", "in":
			return order == 0
		case "!=":
			return order != 0
		case "<":
			return order < 0
		case "<=":
			return order <= 0
		case ">":
			return order > 0
		case ">=":
			return order >= 0
		case "prefix":
			return strings.HasPrefix(a, b)
		case "suffix":
			return strings.HasSuffix(a, b)
		case "contains":
			return strings.Contains(a, b)
		}
		ok, _ := regexp.MatchString("(?s)^"+strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(b))+"$", a)
		return ok
	})))
}

func (f Filter) clauses() [][]lit {
	if f.c == nil {
		return nil
	}
	return f.c.clauses
}

// IsZero reports whether f is the zero Filter.
func (f Filter) IsZero() bool { return f.c == nil }

func (f Filter) String() string {
	if f.c == nil {
		return ""
	}
	return f.c.text
}

// Key returns f's identity, for maps and ==.
func (f Filter) Key() Key { return Key(f.String()) }

// Names returns the attributes that f tests, in order.
func (f Filter) Names() (names []string) {
	for _, l := range slices.Concat(f.clauses()...) {
		names = append(names, l.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Match reports whether attrs pass f.
func (f Filter) Match(attrs Attrs) bool {
	return slices.ContainsFunc(f.clauses(), func(c []lit) bool {
		return !slices.ContainsFunc(c, func(l lit) bool { return !l.match(attrs[l.name]) })
	})
}

func clash(c []lit) bool {
	return slices.ContainsFunc(c, func(a lit) bool {
		return !a.not && (a.op == "=" || a.op == "in") && !slices.ContainsFunc(a.values, func(v Value) bool {
			return !slices.ContainsFunc(c, func(b lit) bool { return b.name == a.name && !b.match(v) })
		})
	})
}

func (f Filter) some(g Filter, holds func(a, b []lit) bool) bool {
	for _, a := range f.clauses() {
		for _, b := range g.clauses() {
			if holds(a, b) {
				return true
			}
		}
	}
	return false
}

// Covers reports that f matches whatever g does. When in doubt it says no.
func (f Filter) Covers(g Filter) bool { return f.Key() == g.Key() }

// Serves reports that whatever reaches the offer g reaches f. When in doubt it says no.
func (f Filter) Serves(g Filter) bool { return f.Key() == g.Key() }

// Overlaps reports that something may match both. When in doubt it says yes.
func (f Filter) Overlaps(g Filter) bool {
	return f.some(g, func(a, b []lit) bool { return !clash(slices.Concat(a, b)) })
}

// Reaches reports whether the query f goes to offer. When in doubt it says yes.
func (f Filter) Reaches(offer Filter) bool {
	return f.some(offer, func(a, b []lit) bool {
		return !clash(slices.Concat(a, b)) && !slices.ContainsFunc(a, func(l lit) bool {
			return !l.not && !slices.ContainsFunc(b, func(m lit) bool { return m.name == l.name })
		})
	})
}

// CheckOffer refuses an offer that matches everything or nothing.
func (f Filter) CheckOffer() error {
	if !f.Overlaps(f) {
		return ErrEmpty
	}
	for _, c := range f.clauses() {
		if !slices.ContainsFunc(c, func(l lit) bool { return !l.not && l.op != "any" }) {
			return ErrTooWide
		}
	}
	return nil
}

// Summary turns records into a few offers. The zero Summary is ready for use.
type Summary struct{ values map[string]map[Value]bool }

// Add takes in a record.
func (s *Summary) Add(record Attrs) {
	if s.values == nil {
		s.values = map[string]map[Value]bool{}
	}
	for name, v := range record {
		if s.values[name] == nil {
			s.values[name] = map[Value]bool{}
		}
		s.values[name][v] = true
	}
}

// Offers returns offers reached by every query that an added record matches.
func (s *Summary) Offers() []Filter {
	var tests []string
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		var list []string
		for v := range s.values[name] {
			list = append(list, v.Literal())
		}
		slices.Sort(list)
		test := name + " in (" + strings.Join(list, ", ") + ")"
		if len(test) > MaxLength/len(s.values)-5 {
			test = name + " any"
		}
		tests = append(tests, test)
	}
	f, err := Parse(strings.Join(tests, " and "))
	if err != nil {
		return nil
	}
	return []Filter{f}
}

// Index holds filters under keys. The zero Index is ready for use. It is not
// safe for concurrent use, and must not change while a search of it runs.
type Index[K comparable] struct{ filters map[K]Filter }

// NewIndex returns an empty index.
func NewIndex[K comparable]() *Index[K] { return new(Index[K]) }

// Add puts f under key, in place of any filter there.
func (x *Index[K]) Add(key K, f Filter) {
	if x.filters == nil {
		x.filters = map[K]Filter{}
	}
	x.filters[key] = f
}

// Remove drops key's filter, if there is one.
func (x *Index[K]) Remove(key K) { delete(x.filters, key) }

// Len counts the filters.
func (x *Index[K]) Len() int { return len(x.filters) }

// Get returns key's filter.
func (x *Index[K]) Get(key K) (Filter, bool) { f, ok := x.filters[key]; return f, ok }

// All yields every key and filter, in no set order.
func (x *Index[K]) All() iter.Seq2[K, Filter] { return maps.All(x.filters) }

func (x *Index[K]) scan(holds func(Filter) bool) iter.Seq[K] {
	return func(yield func(K) bool) {
		for key, f := range x.filters {
			if holds(f) && !yield(key) {
				return
			}
		}
	}
}

// Matching yields the keys of the filters that match attrs, each once.
func (x *Index[K]) Matching(attrs Attrs) iter.Seq[K] {
	return x.scan(func(f Filter) bool { return f.Match(attrs) })
}

// ReachedBy yields the keys of the offers that query reaches.
func (x *Index[K]) ReachedBy(query Filter) iter.Seq[K] { return x.scan(query.Reaches) }

// Reaching yields the keys of the queries that reach offer.
func (x *Index[K]) Reaching(offer Filter) iter.Seq[K] {
	return x.scan(func(f Filter) bool { return f.Reaches(offer) })
}

// Covering yields the keys of the filters that cover g.
func (x *Index[K]) Covering(g Filter) iter.Seq[K] {
	return x.scan(func(f Filter) bool { return f.Covers(g) })
}

// Serving yields the keys of the offers that serve g.
func (x *Index[K]) Serving(g Filter) iter.Seq[K] {
	return x.scan(func(f Filter) bool { return f.Serves(g) })
}
