package filter

import (
	"errors"
	"fmt"
	"slices"
)

var (
	unrestricted = &condition{values: everything}
	lacking      = &condition{values: set{only(missing)}}
)

// A reading says what a clause lets an attribute be.
type reading func(c clause, name string) *condition

// asSubscription lets an attribute that is not named be anything.
func asSubscription(c clause, name string) *condition { return c.on(name, unrestricted) }

// asOffer takes an attribute that is not named to be missing, and any to say
// nothing of its attribute but that people may ask about it.
func asOffer(c clause, name string) *condition {
	if d := c.on(name, lacking); !d.isAny() {
		return d
	}
	return unrestricted
}

// Overlaps reports whether some event may match both f and g. When in doubt it
// says yes.
func (f Filter) Overlaps(g Filter) bool { return f.meets(g, asSubscription) }

// Reaches reports whether the query f goes to offer: whether, for some clause
// of each, the offer's names every attribute that the query's needs, and
// overlaps it on each. A query does not need an attribute that it lets be
// missing, as `not signed = true` does. When in doubt it says yes.
func (f Filter) Reaches(offer Filter) bool { return f.meets(offer, asOffer) }

func (f Filter) meets(g Filter, read reading) bool {
	j := newJudge()
	return slices.ContainsFunc(f.alternatives(), func(a clause) bool {
		return slices.ContainsFunc(g.alternatives(), func(b clause) bool {
			return j.spent() || all(a, func(c *condition) bool { return j.meet(c, read(b, c.name)) })
		})
	})
}

// Covers reports that f matches every event that g does. When in doubt it says
// no, but a filter always covers itself.
func (f Filter) Covers(g Filter) bool { return f.includes(g, asSubscription) }

// Serves reports that every query which reaches the offer g reaches the offer
// f. It is not Covers: `a = 1 and b any` serves `a = 1`, and not the reverse.
// When in doubt it says no, but an offer always serves itself.
func (f Filter) Serves(g Filter) bool { return f.includes(g, asOffer) }

func (f Filter) includes(g Filter, read reading) bool {
	j := newJudge()
	return f.Key() == g.Key() || all(g.alternatives(), func(inner clause) bool {
		return slices.ContainsFunc(f.alternatives(), func(outer clause) bool {
			within := func(c *condition) bool { return j.within(read(inner, c.name), read(outer, c.name)) }
			return all(outer, within) && all(inner, func(c *condition) bool {
				_, judged := outer.search(c.name)
				return judged || within(c)
			})
		})
	})
}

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

// wide reports whether c lets its attribute be missing, or any number, time or text.
func (c *condition) wide() bool {
	return !c.required() || c.values.includes(KindInt.whole()) || c.values.includes(KindTime.whole()) ||
		len(c.like) == 0 && c.values.includes(KindString.whole())
}
