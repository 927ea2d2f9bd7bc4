package filter

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

var (
	comparisons = []string{"=", "!=", "<", "<=", ">", ">="}
	textTests   = []string{"prefix", "suffix", "contains", "like"}
	signs       = strings.NewReplacer("≤", "<=", "≥", ">=", "≠", "!=")
)

// operator returns the canonical form of t, if it is an operator.
func (t token) operator() (string, bool) {
	op := signs.Replace(strings.ToLower(t.text))
	return op, t.kind != quoted && (op == "any" || op == "in" || op == "digest" || slices.Contains(comparisons, op) || slices.Contains(textTests, op))
}

// test reads a name, an operator, and what the operator takes.
func (p *parser) test() (*node, error) {
	first := p.peek()
	name, err := p.attribute()
	if err != nil {
		return nil, err
	}
	p.accept("not")
	op, ok := p.peek().operator()
	if !ok {
		return nil, p.noOperator(first)
	}
	p.take()
	p.name = writeName(name)
	n := &node{connective: leaf, at: first.from, text: p.name + " " + op, test: &condition{name: name}}
	var operand string
	switch {
	case op == "any":
		n.test.values = present
		return n, nil
	case op == "in":
		operand, n.test.values, err = p.list()
	case op == "digest":
		operand, n.test, err = p.digests(name)
	case slices.Contains(textTests, op):
		operand, n.test, err = p.textTest(name, op)
	default:
		operand, n.test.values, err = p.comparison(op)
	}
	n.text += " " + operand
	return n, err
}

// attribute reads a name, which in quotes may be a column's header as it stands.
func (p *parser) attribute() (string, error) {
	t := p.peek()
	name := FoldName(t.text)
	odd := func(r rune) bool { return !inName(r) && !strings.ContainsRune("_-.", r) }
	switch {
	case name == "" || t.is("and") || t.is("or"), t.kind == word && (strings.ContainsFunc(t.text, odd) || t.text[0] == '-'):
		return "", p.noName()
	case len(name) > MaxName:
		return "", p.fail(t, fmt.Sprintf("this name is longer than %d bytes", MaxName), "begin the test with an attribute's name")
	}
	p.take()
	return name, nil
}

func (p *parser) comparison(op string) (string, set, error) {
	at := p.peek()
	value, err := p.literal(op)
	if err != nil {
		return "", nil, err
	}
	var spans []span
	for _, equal := range value.equals {
		kind := equal.from.kind.whole()
		below, above := span{kind.from, equal.from}, span{equal.to, kind.to}
		if equal.from.kind == KindBool && op != "=" && op != "!=" {
			return "", nil, p.fail(at, "true and false have no order", "write "+p.name+" = "+value.text)
		}
		if strings.Contains(op, "<") || op == "!=" {
			spans = append(spans, below)
		}
		if strings.Contains(op, ">") || op == "!=" {
			spans = append(spans, above)
		}
		if strings.Contains(op, "=") && op != "!=" {
			spans = append(spans, equal)
		}
	}
	return value.text, union(spans...), nil
}

func (p *parser) textTest(name, op string) (string, *condition, error) {
	t := p.peek()
	if t.kind != quoted {
		return "", nil, p.noValue(op)
	}
	p.take()
	shape := fold(t.text)
	switch op {
	case "prefix":
		shape += anyRun
	case "suffix":
		shape = anyRun + shape
	case "contains":
		shape = anyRun + shape + anyRun
	default:
		if shape = shapeOf(shape); shape == headOf(shape) && strings.Contains(shape, "%") {
			return "", nil, p.fail(t, "the wildcards are * and ?", "write "+p.name+" like "+Quote(brief(strings.ReplaceAll(t.text, "%", "*"))))
		}
		if !fitsMachine(shape) {
			return "", nil, p.fail(t, fmt.Sprintf("a pattern with ? has more than %d characters", MaxWildcard), "shorten it, or use *")
		}
	}
	test := shaped(name, shape)
	if p.patterns += len(test.like); p.patterns > MaxPatterns {
		return "", nil, p.fail(t, fmt.Sprintf("the filter has more than %d patterns", MaxPatterns), "split it into several filters")
	}
	return Quote(t.text), test, nil
}

// digests reads a quoted list of digests.
func (p *parser) digests(name string) (string, *condition, error) {
	t := p.peek()
	words := strings.Fields(strings.ToLower(t.text))
	digests, ok := readDigests(words)
	if t.kind != quoted || !ok {
		return "", nil, p.fail(t, fmt.Sprintf("digest takes words of up to %d of a-z and 2-7, in quotes", digestWidth), "to ask for a value, write "+p.name+` = "some text"`)
	}
	p.take()
	return Quote(strings.Join(words, " ")), sifted(name, allText, digests), nil
}

// list reads values in parentheses or square brackets.
func (p *parser) list() (string, set, error) {
	open, closer := p.peek(), ")"
	if p.accept("[") {
		closer = "]"
	} else if !p.accept("(") {
		return "", nil, p.fail(open, "in takes a list in parentheses", "write "+p.name+` in ("this", "that")`)
	}
	var (
		texts []string
		spans []span
	)
	for first := p.next; ; {
		value, err := p.literal("in")
		if err != nil {
			return "", nil, err
		}
		texts, spans = append(texts, value.text), append(spans, value.equals...)
		comma := p.accept(",")
		switch {
		case p.accept(closer):
			return "(" + strings.Join(texts, ", ") + ")", union(spans...), p.checkCommas(p.tokens[first:p.next])
		case p.peek().kind == end:
			return "", nil, p.fail(open, "this list is never closed", "add "+closer+" after its last value")
		case !comma:
			return "", nil, p.fail(p.peek(), "the list neither goes on nor ends here", "put a comma between values, and "+closer+" after the last")
		}
	}
}

// A literal is a value in a filter.
type literal struct {
	text   string // in canonical form
	equals []span // what it stands for, in each kind that it compares with
}

// literal reads what follows op. A date stands for its whole day in UTC, and
// quoted text that is a date or a time stands for that as well.
func (p *parser) literal(op string) (literal, error) {
	t := p.peek()
	if t.kind == quoted {
		p.take()
		value := literal{text: Quote(t.text), equals: []span{only(String(t.text).point())}}
		if when, ok := timeLiteral(t.text); ok {
			value.equals = append(value.equals, when.equals...)
		}
		return value, nil
	}
	if when, ok := timeLiteral(t.text + "T" + p.ahead(1).text); ok && p.ahead(1).kind == word {
		p.next += 2
		return when, nil
	}
	value := ParseValue(strings.Replace(t.text, "−", "-", 1))
	if value.kind == KindString || p.numberGoesOn(op) {
		return literal{}, p.noValue(op)
	}
	p.take()
	if when, ok := timeLiteral(t.text); ok {
		return when, nil
	}
	return literal{text: value.Literal(), equals: []span{only(value.point())}}, nil
}

func timeLiteral(text string) (literal, bool) {
	instant, ok := parseTime(text)
	if !ok || len(text) > len(time.DateOnly) {
		return literal{text: instant.Literal(), equals: []span{only(instant)}}, ok
	}
	last := Value{kind: KindTime, bits: instant.bits + day - 1}
	return literal{text: text, equals: []span{{instant, last.next()}}}, true
}
