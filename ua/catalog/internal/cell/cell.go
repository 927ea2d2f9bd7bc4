// Package cell works out what the cells of a catalogue mean, as people type them
// and spreadsheets save them.
//
// [Read] lists the meanings that one text can have. A [Column] then settles on a
// type, a decimal mark and an order of dates from all of its cells. What remains
// open is an error, never a guess.
package cell

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"example.org/ums/tism/filter"
)

// Kind is what a cell looks like.
type Kind uint8

// The kinds.
const (
	Blank Kind = iota
	// Gap stands in for a value, as "n/a" does. Among words it is a word.
	Gap
	Word
	// Code is digits that would lose something as a number: 007, +31201234567.
	Code
	Number
	Date
	Truth
	kinds
)

// Typed reports whether the kind is other than text.
func (k Kind) Typed() bool { return k >= Number }

// Style is one of the two ways to write a number, or a date.
type Style uint8

// The styles. A set of them is their sum.
const (
	Point Style = 1
	Comma Style = 2

	DayFirst   Style = 1
	MonthFirst Style = 2

	either Style = 3
)

// Cell is a text, and what it may mean.
type Cell struct {
	Text string
	Kind Kind
	// Stated is set if the file itself gives the kind, as JSON does.
	Stated bool
	// values has the meaning in each style that fits. It is nil for text.
	values *meanings
}

type meanings struct {
	// fits is empty for a date whose century is not given.
	fits          Style
	first, second filter.Value
	// plain is set if the style makes no difference.
	plain bool
	// unit is what stood beside a number, such as € or kg.
	unit string
}

func (m *meanings) in(style Style) filter.Value {
	if style == Comma {
		return m.second
	}
	return m.first
}

// Exactly returns the cell for a value that can be read in only one way.
func Exactly(text string, kind Kind, value filter.Value) Cell {
	return Cell{Text: text, Kind: kind, values: &meanings{fits: either, first: value, second: value, plain: true}}
}

var (
	gaps = setOf("-", "--", "–", "—", "?", "n/a", "n.a.", "na", "nan", "null", "nil", "none", "unknown", "tbd", `\n`,
		"inf", "-inf", "infinity", "-infinity", "#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
	// Spreadsheets save true and false in their user's language.
	truths     = setOf("true", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro")
	falsehoods = setOf("false", "falsch", "faux", "falso", "onwaar")
)

func setOf(words ...string) map[string]bool {
	set := map[string]bool{}
	for _, word := range words {
		set[word] = true
	}
	return set
}

// maxTyped is more than any number or date takes.
const maxTyped = 64

// Read tidies a text, and finds what it may mean.
func Read(text string) Cell {
	text = Tidy(text)
	c := Cell{Text: text, Kind: Word}
	if len(text) > maxTyped {
		return c
	}
	switch folded := strings.ToLower(text); {
	case text == "":
		c.Kind = Blank
	case gaps[folded]:
		c.Kind = Gap
	case truths[folded], falsehoods[folded]:
		return Exactly(text, Truth, filter.Bool(truths[folded]))
	case nothing.MatchString(text):
		return Exactly(text, Number, filter.Int(0))
	case strings.ContainsFunc(text, unicode.IsDigit):
		// This makes full-width digits and narrow spaces the usual ones.
		plain := strings.ReplaceAll(norm.NFKC.String(text), "−", "-")
		if code.MatchString(plain) {
			c.Kind = Code
		} else if c.values = readNumber(plain); c.values != nil {
			c.Kind = Number
		} else if c.values = readDate(plain); c.values != nil {
			c.Kind = Date
		}
	}
	return c
}

// Tidy removes what cannot be seen and would spoil a match: padding, no-break
// spaces, and the difference between forms of one accent.
func Tidy(text string) string {
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\uFEFF' || r == '\u200B' })
	return norm.NFC.String(strings.ReplaceAll(text, "\u00A0", " "))
}
