package filter

import "slices"

// The bounds of a filter.
const (
	MaxLength    = 8 << 10 // bytes, as typed and as String writes it
	MaxDepth     = 16      // parentheses and nots around one test
	MaxPatterns  = 64      // tests with suffix, contains or like
	MaxWildcard  = 63      // characters, apart from stars, in a pattern that has a ?
	MaxClauses   = 64      // alternatives, once each and is multiplied out
	MaxExpansion = 2048    // values, ranges and patterns in all those alternatives
)

// Filter is an immutable condition on attributes. The zero Filter matches nothing.
type Filter struct{ *compiled }

// compiled holds a filter twice: the tree is quicker to match, and the clauses
// can be compared.
type compiled struct {
	text    string
	tree    *node
	clauses []clause
}

// Key is equal for filters with the same String.
type Key string

// IsZero reports whether f is the zero Filter.
func (f Filter) IsZero() bool { return f.compiled == nil }

// String returns f's canonical text: one line, safe on a terminal, which
// [Parse] reads as the same filter.
func (f Filter) String() string {
	if f.IsZero() {
		return ""
	}
	return f.text
}

// Key returns f's identity, for maps and ==.
func (f Filter) Key() Key { return Key(f.String()) }

// Names returns the attributes that f tests, in order.
func (f Filter) Names() []string {
	if f.IsZero() {
		return nil
	}
	names := f.tree.names(nil)
	slices.Sort(names)
	return slices.Compact(names)
}

// Match reports whether attrs pass f. Values may be of any length: each test
// reads its value once.
func (f Filter) Match(attrs Attrs) bool { return f.match(&subject{attrs: attrs}) }

func (f Filter) match(s *subject) bool { return !f.IsZero() && f.tree.holds(s) }

// alternatives returns f's clauses, of which an event must pass one.
func (f Filter) alternatives() []clause {
	if f.IsZero() {
		return nil
	}
	return f.clauses
}

// A subject is attributes being matched. It folds a long text only once.
type subject struct {
	attrs  Attrs
	folded map[string]Value
}

func (s *subject) point(name string) Value {
	const short = 64
	value := s.attrs[name]
	if len(value.text) <= short {
		return value.point()
	}
	if _, ok := s.folded[name]; !ok {
		if s.folded == nil {
			s.folded = map[string]Value{}
		}
		s.folded[name] = value.point()
	}
	return s.folded[name]
}
