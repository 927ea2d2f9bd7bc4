package filter

import (
	"iter"
	"slices"
)

// A set is spans in order, none empty and no two touching, so that equal sets
// are equal slices.
type set []span

var (
	everything = set{{missing, pastText}}
	present    = set{{firstBool, pastText}}
	allText    = set{KindString.whole()}
)

// union returns the set of the points in any of spans, which it reorders.
func union(spans ...span) set {
	slices.SortFunc(spans, func(a, b span) int { return compare(a.from, b.from) })
	var s set
	for _, next := range spans {
		switch last := len(s) - 1; {
		case compare(next.from, next.to) >= 0:
		case last < 0 || compare(s[last].to, next.from) < 0:
			s = append(s, next)
		case compare(s[last].to, next.to) < 0:
			s[last].to = next.to
		}
	}
	return s
}

// from returns the spans of s that end after point.
func (s set) from(point Value) set {
	i, found := slices.BinarySearchFunc(s, point, func(a span, point Value) int { return compare(a.to, point) })
	if found {
		i++
	}
	return s[i:]
}

func (s set) has(point Value) bool {
	s = s.from(point)
	return len(s) > 0 && compare(s[0].from, point) <= 0
}

func (s set) includes(part span) bool {
	s = s.from(part.from)
	return len(s) > 0 && compare(s[0].from, part.from) <= 0 && compare(part.to, s[0].to) <= 0
}

// common yields the spans that s and t share, in order.
func (s set) common(t set) iter.Seq[span] {
	return func(yield func(span) bool) {
		few, many := s, t
		if len(few) > len(many) {
			few, many = many, few
		}
		for _, a := range few {
			many = many.from(a.from)
			for _, b := range many {
				if compare(a.to, b.from) <= 0 {
					break
				}
				if compare(b.from, a.from) < 0 {
					b.from = a.from
				}
				if compare(a.to, b.to) < 0 {
					b.to = a.to
				}
				if !yield(b) {
					return
				}
			}
		}
	}
}

func (s set) complement() set {
	gaps, from := make([]span, 0, len(s)+1), missing
	for _, part := range s {
		gaps, from = append(gaps, span{from, part.from}), part.to
	}
	return union(append(gaps, span{from, pastText})...)
}

// without returns the points of s that are not in t.
func (s set) without(t set) set { return slices.Collect(s.common(t.complement())) }

// meets reports whether s and t share a point.
func (s set) meets(t set) bool {
	for range s.common(t) {
		return true
	}
	return false
}

func (s set) hasText() bool { return len(s.from(firstText)) > 0 }

// listed reports whether s is single points, as = and in give.
func (s set) listed() bool {
	return !slices.ContainsFunc(s, func(part span) bool { return !part.single() })
}
