package filter

import (
	"slices"
	"strings"
)

// A connective joins the parts of a filter. A later one binds more tightly.
type connective uint8

const (
	or connective = iota
	and
	not
	leaf // a single test
)

func (c connective) String() string { return [...]string{"or", "and", "not", ""}[c] }

// A node is a part of a filter as it was written.
type node struct {
	connective connective
	parts      []*node
	test       *condition // of a leaf
	text       string     // of a leaf, in canonical form
	at         int        // the byte at which it was typed
}

func (n *node) holds(s *subject) bool {
	switch n.connective {
	case leaf:
		return n.test.holds(s.point(n.test.name))
	case not:
		return !n.parts[0].holds(s)
	}
	decisive := n.connective == or
	for _, part := range n.parts {
		if part.holds(s) == decisive {
			return decisive
		}
	}
	return !decisive
}

// names appends the name of each test.
func (n *node) names(names []string) []string {
	if n.connective == leaf {
		return append(names, n.test.name)
	}
	for _, part := range n.parts {
		names = part.names(names)
	}
	return names
}

// String writes n with only the parentheses that it needs.
func (n *node) String() string {
	if n.connective == leaf {
		return n.text
	}
	texts := make([]string, len(n.parts))
	for i, part := range n.parts {
		if texts[i] = part.String(); part.connective < n.connective {
			texts[i] = "(" + texts[i] + ")"
		}
	}
	if n.connective == not {
		return "not " + texts[0]
	}
	return strings.Join(texts, " "+n.connective.String()+" ")
}

// writeName returns a folded name as a filter writes it.
func writeName(name string) string {
	if slices.Contains([]string{"and", "or", "not"}, name) {
		return Quote(name)
	}
	return name
}
