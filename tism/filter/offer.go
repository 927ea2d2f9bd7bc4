package filter

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// The refusals of [Filter.CheckOffer].
var (
	ErrTooWide = errors.New("the offer matches everything")
	ErrEmpty   = errors.New("the offer matches nothing")
)

// CheckOffer refuses an offer that matches nothing, and one with an alternative
// that matches everything or only says what it is not.
func (f Filter) CheckOffer() error {
	if len(f.alternatives()) == 0 {
		return fmt.Errorf("%w: its tests cannot all hold; see whether an and should be an or", ErrEmpty)
	}
	// Alternatives that are narrow one by one may add up to everything.
	var narrowed []clause
	for _, c := range f.clauses {
		narrowed, _ = either(narrowed, []clause{slices.DeleteFunc(slices.Clone(c), (*condition).wide)})
	}
	if slices.ContainsFunc(narrowed, func(c clause) bool { return all(c, (*condition).wide) }) {
		return fmt.Errorf(`%w, or nearly; in each alternative, say what you have, such as topic = "gardening"`, ErrTooWide)
	}
	return nil
}

// wide reports whether c lets its attribute be missing, or is open at both ends of
// the numbers, the times or text. Then it says at most what a value is not.
func (c *condition) wide() bool {
	return !c.required() ||
		c.values.has(firstNumber) && c.values.has(Float(math.MaxFloat64)) ||
		c.values.has(firstTime) && c.values.has(Value{kind: KindTime, bits: maxTime}) ||
		c.wideInText()
}

// wideInText takes text to begin at the letter a, since few words come before it.
func (c *condition) wideInText() bool {
	text := c.values.from(firstText)
	return len(text) > 0 && compare(text[0].from, String("a").next()) <= 0 && text[len(text)-1].to == pastText &&
		!c.sparse() && all(c.like, (*pattern).vague)
}

// vague reports whether p asks only for a least length.
func (p *pattern) vague() bool {
	return len(p.pieces) > 1 && strings.NewReplacer(anyRun, "", anyOne, "").Replace(p.shape) == ""
}
