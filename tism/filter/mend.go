package filter

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file works out what somebody meant. Nothing here changes what a filter
// means, except by refusing it.

const example = `write a test such as author = "John Steinbeck"`

// synonyms gives this language's word for those of others.
var synonyms = map[string]string{
	"==": "=", "===": "=", "is": "=", "eq": "=", "equals": "=", "<>": "!=", "!==": "!=", "ne": "!=",
	"=<": "<=", "le": "<=", "=>": ">=", "ge": ">=",
	"<<": "<", "lt": "<", "before": "<", ">>": ">", "gt": ">", "after": ">",
	"starts": "prefix", "startswith": "prefix", "starts_with": "prefix", "begins": "prefix", "beginswith": "prefix",
	"ends": "suffix", "endswith": "suffix", "ends_with": "suffix",
	"~": "contains", "~=": "contains", "has": "contains", "includes": "contains",
	"=~": "like", "matches": "like", "glob": "like", "ilike": "like", "exists": "any",
}

var joiners = map[string]string{"&&": "and", "&": "and", ",": "and", ";": "and", "||": "or", "|": "or"}

// noName explains what stands where a test should begin.
func (p *parser) noName() error {
	t := p.peek()
	name, value, colon := strings.Cut(t.text, ":")
	op, isOperator := t.operator()
	switch {
	case t.kind == end && p.next == 0:
		return p.fail(t, "the filter is empty", example)
	case t.kind == end:
		last := p.tokens[p.next-1].text
		return p.fail(t, "nothing follows "+last, "add a test, or take out the "+last)
	case isOperator && p.name != "":
		return p.fail(t, "each test has its own name", "write "+p.name+" "+op)
	case t.kind == word && printable(t.text) != t.text:
		return p.fail(t, "there is a control code or an invisible character here", "take it out")
	case t.is("!"):
		return p.fail(t, "! is not part of the language", "write not")
	case t.kind == word && colon && FoldName(name) != "":
		if value == "" {
			value = p.ahead(1).text
		}
		return p.fail(t, "a colon does not compare", "write "+brief(FoldName(name))+" = "+ParseValue(brief(value)).Literal())
	case t.kind == word && FoldName(t.text) != "" && !t.is("and") && !t.is("or"):
		return p.fail(t, "a name has only letters, digits and _", "write "+brief(FoldName(t.text)))
	}
	return p.fail(t, "a test begins with an attribute's name", example)
}

// noOperator explains what follows a name.
func (p *parser) noOperator(name token) error {
	t := p.peek()
	typed, short := strings.ToLower(t.text), brief(name.text)
	meant := synonyms[typed]
	if i := slices.IndexFunc(textTests, func(op string) bool { return strings.HasPrefix(typed, op[:4]) }); i >= 0 && meant == "" {
		meant = textTests[i]
	}
	words := 0
	for _, op := p.ahead(words).operator(); !op && p.ahead(words).isPlainWord(); _, op = p.ahead(words).operator() {
		words++
	}
	_, operatorFollows := p.ahead(words).operator()
	switch alone := t.kind == end || t.is("and") || t.is("or") || t.is(")"); {
	case alone && name.kind == quoted && p.name != "":
		return p.fail(name, "this value has no name before it", "write "+p.name+" = "+Quote(short)+", or a list with in")
	case alone && name.kind == quoted && strings.ContainsAny(name.text, "=<>\""):
		return p.fail(name, "the whole test is in quotes", "take off the outer quotes")
	case alone && p.name != "" && ParseValue(name.text).kind != KindString:
		return p.fail(name, "this value has no name before it", "write "+p.name+" = "+short+", or a list with in")
	case alone:
		return p.fail(t, "a comparison is missing after "+short, "write "+FoldName(short)+" = true, or to look for the word, title contains "+Quote(short))
	case t.is("is") && (p.ahead(1).is("null") || p.ahead(2).is("null")):
		return p.fail(t, "there is no null", "write "+short+" any, or not "+short+" any")
	case t.is("!") && p.ahead(1).is("="):
		return p.fail(t, "an operator has no space in it", "write !=")
	case t.is("between"):
		return p.fail(t, "between is not an operator", "write "+short+" >= LOW and "+short+" <= HIGH")
	case words > 0 && operatorFollows && p.ahead(words).kind == symbol:
		return p.fail(name, "a name has no spaces", "write "+brief(FoldName(p.text[name.from:p.ahead(words).from])))
	case t.kind != quoted && meant != "":
		return p.fail(t, brief(t.text)+" is not an operator", "write "+meant)
	case t.kind == quoted || ParseValue(t.text).kind != KindString:
		return p.fail(t, "an operator is missing", "write "+short+" = "+brief(p.text[t.from:t.to]))
	}
	return p.fail(t, brief(t.text)+" is not an operator", "use =, !=, <, <=, >, >=, prefix, suffix, contains, like, in or any")
}

func (t token) isPlainWord() bool { return t.kind == word && !t.is("and") && !t.is("or") }

// unjoined explains what follows a whole test, in place of and or or.
func (p *parser) unjoined() error {
	t := p.peek()
	_, isOperator := t.operator()
	switch {
	case t.kind == symbol && joiners[t.text] != "":
		return p.fail(t, t.text+" does not join tests", "write "+joiners[t.text])
	case t.is(")"):
		return p.fail(t, "this ) closes nothing", "take it out, or add a ( before")
	case isOperator:
		return p.fail(t, "a test has one operator", "write two tests, such as "+p.name+" > 1 and "+p.name+" < 9")
	case t.kind == word && p.tokens[p.next-1].kind == quoted && p.tokens[p.next-1].to == t.from:
		return p.fail(p.tokens[p.next-1], "this text ends at a quote inside it", `put it in double quotes, and write \" for each inside`)
	}
	return p.fail(t, "the test before this is complete", "join tests with and or or")
}

var (
	grouped      = regexp.MustCompile(`^-?[1-9][0-9]{0,2}([,\pZ'’_][0-9]{3})+(\.[0-9]+)?$`)
	decimalComma = regexp.MustCompile(`^-?[0-9]+([.\pZ][0-9]{3})*,[0-9]+$`)
	localDate    = regexp.MustCompile(`^[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|^[0-9]{4}-[0-9]{2}$`)
	spokenDate   = regexp.MustCompile(`^(now|today|yesterday|tomorrow)$|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\pL*\b.*[0-9]{4}$`)
	withUnit     = regexp.MustCompile(`^\p{Sc}\pZ?[0-9.,]+$|^[0-9.,]+\pZ?(\p{Sc}|%|\pL{1,3})$`)
	separators   = regexp.MustCompile(`[^-0-9.]`)
)

// run returns the unquoted text that stands where op's value should.
func (p *parser) run(op string) string {
	from, to := p.peek().from, p.peek().from
	for n := 0; ; n++ {
		t, next := p.ahead(n), p.ahead(n+1)
		_, beginsTest := next.operator()
		beginsTest = beginsTest && !next.is("digest") // It is likelier a word of a title.
		tightComma := t.is(",") && op != "in" && n > 0 && next.kind == word && next.from == t.to
		if !tightComma && !t.isPlainWord() || n > 0 && (beginsTest || t.is("not")) {
			return strings.TrimSuffix(p.text[from:to], ",")
		}
		to = t.to
	}
}

// numberGoesOn reports whether a value is only the start of what was typed as
// one, as in 12,50 or 1 000 or 10 Downing Street.
func (p *parser) numberGoesOn(op string) bool { return len(p.run(op)) > len(p.peek().text) }

// noValue explains what stands where op's value should.
func (p *parser) noValue(op string) error {
	t, typed := p.peek(), brief(p.run(op))
	test := p.name + " " + op + " "
	if op == "in" {
		test = ""
	}
	asText, lower := test+Quote(typed), strings.ToLower(typed)
	number, err := strconv.ParseFloat(typed, 64)
	switch {
	case typed == "" && (t.is("(") || t.is("[")) && op == "=":
		return p.fail(t, "= takes one value", "for a list, write "+p.name+" in")
	case t.is("=") && slices.Contains(comparisons, op+"="):
		return p.fail(t, "an operator has no space in it", "write "+op+"=")
	case typed == "":
		return p.fail(t, "a value is missing after "+op, `add one, such as 400 or "some text"`)
	case op == "prefix" || op == "suffix" || op == "contains" || op == "like":
		return p.fail(t, "text needs quotes", "write "+asText)
	case op != "in" && ParseValue(p.name).kind != KindString:
		return p.fail(t, "the name comes first", "write "+typed+" "+strings.NewReplacer("<", ">", ">", "<").Replace(op)+" "+p.name)
	case grouped.MatchString(typed) && decimalComma.MatchString(typed):
		return p.fail(t, "a number has no comma", "write "+strings.Replace(typed, ",", "", 1)+" or "+withPoint(typed)+", whichever you mean")
	case grouped.MatchString(typed):
		return p.fail(t, "a number's digits are not grouped", "write "+test+separators.ReplaceAllString(typed, ""))
	case decimalComma.MatchString(typed):
		return p.fail(t, "the decimal mark is a point", "write "+test+withPoint(typed))
	case localDate.MatchString(typed) || spokenDate.MatchString(lower):
		return p.fail(t, "this is not a date or time in ISO 8601", "write year-month-day, as in 2024-03-31 or 2024-03-31T14:30Z, or for text "+asText)
	case err == nil && Float(number).kind == KindFloat:
		return p.fail(t, "this could be a number or text", "write "+test+Float(number).point().Literal()+" or "+asText)
	case withUnit.MatchString(typed):
		return p.fail(t, "a number has no unit", "write the bare number, or for text "+asText)
	case lower == "yes" || lower == "no":
		return p.fail(t, "text needs quotes", "write "+test+strconv.FormatBool(lower == "yes")+" or "+asText)
	case op == "=" && (lower == "*" || lower == "any"):
		return p.fail(t, "this is not a value", "write "+p.name+" any")
	case op == "=" && lower == "null":
		return p.fail(t, "this is not a value", "write not "+p.name+" any")
	case op == "=" && strings.Contains(typed, "*"):
		return p.fail(t, "wildcards need like and quotes", "write "+p.name+" like "+Quote(typed))
	}
	return p.fail(t, "text needs quotes", "write "+asText)
}

// withPoint rewrites a number that has a decimal comma.
func withPoint(number string) string {
	whole, fraction, _ := strings.Cut(strings.ReplaceAll(number, ".", ""), ",")
	return separators.ReplaceAllString(whole, "") + "." + fraction
}

// checkCommas refuses a list such as (1,5, 2,5), whose spacing shows that some
// commas were meant as parts of numbers.
func (p *parser) checkCommas(list []token) error {
	spaced, inNumber := false, -1
	for i := 1; i+2 < len(list); i++ {
		switch before, comma, after := list[i-1], list[i], list[i+1]; {
		case !comma.is(","):
		case comma.to < after.from:
			spaced = true
		case inNumber < 0 && decimalComma.MatchString(p.text[before.from:after.to]):
			inNumber = i - 1
		}
	}
	if !spaced || inNumber < 0 {
		return nil
	}
	typed := brief(p.text[list[inNumber].from:list[inNumber+2].to])
	return p.fail(list[inNumber], typed+" could be one number or two", "write "+withPoint(typed)+", or put a space after the comma")
}
