package filter

import (
	"iter"
	"math"
)

// Index holds filters under keys, and finds those in some relation to an event
// or a filter. It prefers equality tests: a filter that has one in each
// alternative is only tried where that value turns up.
//
// A search yields each key once, in no set order. The zero Index is ready for
// use. Searches may run together, but not while the index changes.
type Index[K comparable] struct {
	entries map[K]*entry[K]
	// anchors lists each clause under one condition that it needs. That is
	// enough to find it from something that must meet all its needs.
	anchors postings[K]
	// mentions lists each clause under all its conditions, since a query may
	// ask about any one of an offer's attributes.
	mentions postings[K]
}

type entry[K comparable] struct {
	key               K
	filter            Filter
	anchors, mentions []*posting[K]
}

// Add puts f under key, in place of any filter there.
func (x *Index[K]) Add(key K, f Filter) {
	if x.entries == nil {
		*x = Index[K]{map[K]*entry[K]{}, postings[K]{}, postings[K]{}}
	}
	x.Remove(key)
	e := &entry[K]{key: key, filter: f}
	for _, c := range f.alternatives() {
		e.anchors = append(e.anchors, x.anchors.add(e, x.anchor(c))...)
		for _, d := range c {
			e.mentions = append(e.mentions, x.mentions.add(e, d.terms())...)
		}
	}
	x.entries[key] = e
}

// anchor chooses the headings of a clause: those of the equality test whose
// values are rarest among the filters so far, or else of another that it needs.
func (x *Index[K]) anchor(c clause) []term {
	best, least := []term{{scope: unplaced}}, math.MaxInt
	for _, d := range c {
		// An offer with any also serves offers that lack the attribute.
		if !d.required() || d.isAny() {
			continue
		}
		terms := d.terms()
		crowd := x.mentions.count(terms[1:])
		if terms[1].scope == open {
			crowd += math.MaxInt / 2
		}
		if crowd < least {
			best, least = terms, crowd
		}
	}
	return best
}

// Remove drops key's filter, if there is one.
func (x *Index[K]) Remove(key K) {
	if e := x.entries[key]; e != nil {
		x.anchors.remove(e.anchors)
		x.mentions.remove(e.mentions)
		delete(x.entries, key)
	}
}

// Len counts the filters.
func (x *Index[K]) Len() int { return len(x.entries) }

// Get returns key's filter.
func (x *Index[K]) Get(key K) (Filter, bool) {
	if e := x.entries[key]; e != nil {
		return e.filter, true
	}
	return Filter{}, false
}

// All yields every key and its filter.
func (x *Index[K]) All() iter.Seq2[K, Filter] {
	return func(yield func(K, Filter) bool) {
		for key, e := range x.entries {
			if !yield(key, e.filter) {
				return
			}
		}
	}
}

// Matching yields the keys of the filters that match attrs.
func (x *Index[K]) Matching(attrs Attrs) iter.Seq[K] {
	s, terms := &subject{attrs: attrs}, []term{{scope: unplaced}}
	for name := range attrs {
		if len(x.anchors[term{scope: named, name: name}]) > 0 {
			terms = append(terms, probesAt(name, s.point(name))...)
		}
	}
	return x.anchors.search(terms, func(f Filter) bool { return f.match(s) })
}

// Candidates yields the keys of the filters that may cover or serve g, and leaves it to the
// caller how many to try. It searches by one point of g, which whatever includes g must have.
func (x *Index[K]) Candidates(g Filter) iter.Seq[K] {
	holds := func(Filter) bool { return true }
	if len(g.alternatives()) == 0 {
		return x.scan(holds)
	}
	terms := []term{{scope: unplaced}}
	for _, c := range g.clauses[0] {
		terms = append(terms, probesAt(c.name, c.values[0].from)...)
		if c.digests != nil {
			terms = append(terms, bucketOf(c.name, c.digests[0].from))
		}
	}
	return x.anchors.search(terms, holds)
}

// Reaching yields the keys of the queries that reach offer.
func (x *Index[K]) Reaching(offer Filter) iter.Seq[K] {
	terms := []term{{scope: unplaced}}
	for _, c := range offer.alternatives() {
		for _, d := range c {
			terms = append(terms, d.probes()...)
		}
	}
	return x.anchors.search(terms, func(query Filter) bool { return query.Reaches(offer) })
}

// ReachedBy yields the keys of the offers that query reaches.
func (x *Index[K]) ReachedBy(query Filter) iter.Seq[K] {
	var terms []term
	for _, c := range query.alternatives() {
		var best []term
		least := math.MaxInt
		for _, d := range c {
			if probes := d.probes(); x.mentions.count(probes) < least {
				best, least = probes, x.mentions.count(probes)
			}
		}
		terms = append(terms, best...)
	}
	return x.mentions.search(terms, query.Reaches)
}

func (x *Index[K]) scan(holds func(Filter) bool) iter.Seq[K] {
	return func(yield func(K) bool) {
		for key, f := range x.All() {
			if holds(f) && !yield(key) {
				return
			}
		}
	}
}
