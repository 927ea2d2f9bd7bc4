package filter

import "iter"

// A term is a heading under which an index lists filters.
type term struct {
	scope scope
	name  string
	point Value
}

// A scope says which conditions a term lists.
type scope uint8

const (
	unplaced scope = iota // clauses that need no attribute; the term has no name
	exact                 // lists of values that have the term's point
	hashed                // lists of digests that have one in the term's bucket
	open                  // conditions that are not lists of values or digests
	named                 // all conditions on the term's name
)

// bucketSize is how many digests share a term: those with the same two first letters.
const bucketSize = 1 << letterBits

func bucketOf(name string, digest Value) term {
	return term{hashed, name, Int(digest.bits / bucketSize)}
}

// terms returns the headings of c.
func (c *condition) terms() []term {
	terms, values := []term{{scope: named, name: c.name}}, c.values
	if c.sparse() {
		values = values.without(allText)
	}
	if !values.listed() {
		return append(terms, term{scope: open, name: c.name})
	}
	for _, part := range values {
		terms = append(terms, term{exact, c.name, part.from})
	}
	for _, part := range c.digests {
		for d := part.from.bits / bucketSize * bucketSize; d < part.to.bits; d += bucketSize {
			terms = append(terms, bucketOf(c.name, Int(d)))
		}
	}
	return terms
}

// probes returns headings that list every condition which shares a value with c.
func (c *condition) probes() []term {
	if !c.values.listed() {
		return []term{{scope: named, name: c.name}}
	}
	terms := []term{{scope: open, name: c.name}}
	for _, part := range c.values {
		terms = append(terms, listsWith(c.name, part.from)...)
	}
	return terms
}

// probesAt returns headings that list every condition which holds at a point.
func probesAt(name string, point Value) []term {
	return append(listsWith(name, point), term{scope: open, name: name})
}

// listsWith returns the headings of the lists that may have a point.
func listsWith(name string, point Value) []term {
	if point.kind != KindString {
		return []term{{exact, name, point}}
	}
	return []term{{exact, name, point}, bucketOf(name, digestOf(name, point.text).point())}
}

// A posting is one entry under one term.
type posting[K comparable] struct {
	entry *entry[K]
	term  term
	place int
}

// postings lists entries by term. Adding and removing one takes constant time.
type postings[K comparable] map[term][]*posting[K]

// add lists e under each of terms, once.
func (p postings[K]) add(e *entry[K], terms []term) []*posting[K] {
	var added []*posting[K]
	for _, t := range terms {
		list := p[t]
		if len(list) == 0 || list[len(list)-1].entry != e {
			added = append(added, &posting[K]{entry: e, term: t, place: len(list)})
			p[t] = append(list, added[len(added)-1])
		}
	}
	return added
}

func (p postings[K]) remove(added []*posting[K]) {
	for _, gone := range added {
		list := p[gone.term]
		last := len(list) - 1
		list[gone.place] = list[last]
		list[gone.place].place, list[last] = gone.place, nil
		if p[gone.term] = list[:last]; last == 0 {
			delete(p, gone.term)
		}
	}
}

// count returns how many postings are under terms.
func (p postings[K]) count(terms []term) int {
	n := 0
	for _, t := range terms {
		n += len(p[t])
	}
	return n
}

// search yields the keys of the filters under terms for which holds is true.
// It reads each term and tries each filter once.
func (p postings[K]) search(terms []term, holds func(Filter) bool) iter.Seq[K] {
	return func(yield func(K) bool) {
		read, tried := map[term]bool{}, map[*entry[K]]bool{}
		for _, t := range terms {
			list := p[t]
			if len(list) == 0 || read[t] {
				continue
			}
			read[t] = true
			for _, found := range list {
				if e := found.entry; !tried[e] {
					tried[e] = true
					if holds(e.filter) && !yield(e.key) {
						return
					}
				}
			}
		}
	}
}
