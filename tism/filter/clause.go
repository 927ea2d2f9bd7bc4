package filter

import (
	"slices"
	"strings"
)

// A clause is conditions that must all hold, one for each attribute, in order
// of name.
type clause []*condition

func (c clause) search(name string) (int, bool) {
	return slices.BinarySearchFunc(c, name, func(d *condition, name string) int { return strings.Compare(d.name, name) })
}

func (c clause) names(name string) bool {
	_, found := c.search(name)
	return found
}

// on returns c's condition on an attribute, or else unnamed.
func (c clause) on(name string, unnamed *condition) *condition {
	if i, found := c.search(name); found {
		return c[i]
	}
	return unnamed
}

// and returns the clause that c and d both hold, unless it finds that they cannot.
func (c clause) and(d clause) (clause, bool) {
	both := slices.Grow(slices.Clone(c), len(d))
	for _, added := range d {
		i, found := both.search(added.name)
		switch {
		case !found:
			both = slices.Insert(both, i, added)
		case newJudge().meet(both[i], added):
			both[i] = both[i].and(added)
			if len(both[i].values) == 0 {
				return nil, false
			}
		default:
			return nil, false
		}
	}
	return both, true
}

func sizeOf(clauses []clause) int {
	size := 0
	for _, c := range clauses {
		for _, d := range c {
			size += d.size()
		}
	}
	return size
}

// expand multiplies out n, or its opposite, and leaves out the clauses that it
// finds cannot hold. If they pass a bound, it returns the part at which they do.
func expand(n *node, negated bool) (clauses []clause, tooLarge *node) {
	switch n.connective {
	case not:
		return expand(n.parts[0], !negated)
	case leaf:
		test := n.test
		if negated {
			test = test.negated()
		}
		if len(test.values) == 0 {
			return nil, nil
		}
		if test.size() > MaxExpansion {
			return nil, n
		}
		return []clause{{test}}, nil
	}
	if (n.connective == and) != negated {
		return expandAll(n.parts, negated, product)
	}
	return expandAll(n.parts, negated, either)
}

// expandAll combines parts by halves, so that a long chain of them is not
// copied again for each.
func expandAll(parts []*node, negated bool, combine func(a, b []clause) ([]clause, bool)) (clauses []clause, tooLarge *node) {
	if len(parts) == 1 {
		return expand(parts[0], negated)
	}
	var halves [2][]clause
	for i, half := range [][]*node{parts[:len(parts)/2], parts[len(parts)/2:]} {
		if halves[i], tooLarge = expandAll(half, negated, combine); tooLarge != nil {
			return nil, tooLarge
		}
	}
	clauses, fits := combine(halves[0], halves[1])
	if !fits {
		return nil, parts[len(parts)-1]
	}
	return clauses, nil
}

// product returns the clauses of "a and b". It refuses before it does the work.
func product(a, b []clause) (clauses []clause, fits bool) {
	if len(a)*len(b) > MaxClauses || len(a)*sizeOf(b)+len(b)*sizeOf(a) > MaxExpansion {
		return nil, false
	}
	for _, c := range a {
		for _, d := range b {
			if both, possible := c.and(d); possible {
				clauses = append(clauses, both)
			}
		}
	}
	return clauses, true
}

// either returns the clauses of "a or b", in a's memory. Alternatives for the
// value of one attribute become one clause.
func either(a, b []clause) (clauses []clause, fits bool) {
	for _, added := range b {
		i := slices.IndexFunc(a, func(c clause) bool { return len(c) == 1 && len(added) == 1 && c[0].joins(added[0]) })
		if i < 0 {
			a = append(a, added)
			continue
		}
		a[i] = clause{a[i][0].or(added[0])}
	}
	return a, len(a) <= MaxClauses && sizeOf(a) <= MaxExpansion
}
