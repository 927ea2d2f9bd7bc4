package filter

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Parse reads a filter. Its error is a [*SyntaxError].
func Parse(text string) (Filter, error) {
	if len(text) > MaxLength {
		return Filter{}, tooLong(text, len(clip(text, MaxLength)))
	}
	for at, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[at:], string(r)) {
			return Filter{}, syntaxError(text, at, "this is not UTF-8", "set the terminal or the editor to UTF-8")
		}
	}
	tokens, err := lex(text)
	if err != nil {
		return Filter{}, err
	}
	p := &parser{text: text, tokens: tokens}
	tree, err := p.joined(or, 0)
	if err != nil {
		return Filter{}, err
	}
	if p.peek().kind != end {
		return Filter{}, p.unjoined()
	}
	canonical := tree.String()
	if len(canonical) > MaxLength {
		return Filter{}, tooLong(text, len(text))
	}
	clauses, tooLarge := expand(tree, false)
	if tooLarge != nil {
		return Filter{}, syntaxError(text, tooLarge.at,
			fmt.Sprintf("multiplied out, the filter has more than %d alternatives or %d values", MaxClauses, MaxExpansion),
			"use fewer ors and shorter lists, or split it into several filters")
	}
	return Filter{&compiled{text: canonical, tree: tree, clauses: clauses}}, nil
}

func tooLong(text string, at int) error {
	return syntaxError(text, at, fmt.Sprintf("the filter is longer than %d bytes", MaxLength), "split it into several filters")
}

type parser struct {
	text     string
	tokens   []token
	next     int    // the first token not yet taken
	name     string // of the latest test, as a filter writes it
	patterns int
}

func (p *parser) peek() token { return p.ahead(0) }

func (p *parser) ahead(n int) token { return p.tokens[min(p.next+n, len(p.tokens)-1)] }

// take moves past a token that is not the end.
func (p *parser) take() { p.next++ }

// accept takes the next token if it is a given symbol or keyword.
func (p *parser) accept(text string) bool {
	if !p.peek().is(text) {
		return false
	}
	p.take()
	return true
}

func (p *parser) fail(t token, problem, mend string) error {
	return syntaxError(p.text, t.from, problem, mend)
}

// joined reads parts joined by and, or by or. It drops parentheses that change
// nothing, so that the canonical text has the same tree.
func (p *parser) joined(by connective, depth int) (*node, error) {
	if by == not {
		return p.unit(depth)
	}
	n := &node{connective: by, at: p.peek().from}
	for more := true; more; more = p.accept(by.String()) {
		switch part, err := p.joined(by+1, depth); {
		case err != nil:
			return nil, err
		case part.connective == by:
			n.parts = append(n.parts, part.parts...)
		default:
			n.parts = append(n.parts, part)
		}
	}
	if len(n.parts) == 1 {
		return n.parts[0], nil
	}
	return n, nil
}

// unit reads a test, a not, or what is in parentheses.
func (p *parser) unit(depth int) (*node, error) {
	first := p.peek()
	// "a not in (1)" is a way to write "not a in (1)".
	infix := !first.is("not") && !first.is("(") && p.ahead(1).is("not")
	if depth == MaxDepth && (infix || first.is("not") || first.is("(")) {
		return nil, p.fail(first, fmt.Sprintf("parentheses and nots are nested more than %d deep", MaxDepth), "take some out")
	}
	switch {
	case p.accept("not"):
		part, err := p.unit(depth + 1)
		return &node{connective: not, parts: []*node{part}, at: first.from}, err
	case p.accept("("):
		inner, err := p.joined(or, depth+1)
		switch {
		case err != nil || p.accept(")"):
			return inner, err
		case p.peek().kind == end:
			return nil, p.fail(first, "this ( is never closed", "add ) after its last test")
		}
		return nil, p.unjoined()
	}
	test, err := p.test()
	if infix {
		return &node{connective: not, parts: []*node{test}, at: first.from}, err
	}
	return test, err
}
