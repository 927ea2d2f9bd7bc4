package filter

import "slices"

var (
	unrestricted = &condition{values: everything}
	impossible   = &condition{}
)

// A reading says what a clause lets an attribute be.
type reading func(c clause, name string) *condition

// asSubscription lets an attribute that is not named be anything.
func asSubscription(c clause, name string) *condition { return c.on(name, unrestricted) }

// asOffer lets nobody ask about an attribute that is not named, and takes any to
// say nothing of its attribute but that people may ask about it.
func asOffer(c clause, name string) *condition {
	if d := c.on(name, impossible); !d.isAny() {
		return d
	}
	return unrestricted
}

// Overlaps reports whether some event may match both f and g. When in doubt it
// says yes.
func (f Filter) Overlaps(g Filter) bool { return f.meets(g, asSubscription) }

// Reaches reports whether the query f goes to offer: whether, for some clause
// of each, the offer's names every attribute that the query's names, even
// under a not, and overlaps it on each. When in doubt it says yes.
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

// mayHave reports whether c names d's attribute, or d takes its absence. An
// [Index] finds only such clauses, so no other is taken to include c.
func (c clause) mayHave(d *condition) bool { return c.names(d.name) || !d.required() || d.isAny() }

func (f Filter) includes(g Filter, read reading) bool {
	j := newJudge()
	return f.Key() == g.Key() || all(g.alternatives(), func(inner clause) bool {
		return slices.ContainsFunc(f.alternatives(), func(outer clause) bool {
			within := func(c *condition) bool { return j.within(read(inner, c.name), read(outer, c.name)) }
			return all(outer, func(c *condition) bool { return inner.mayHave(c) && within(c) }) &&
				all(inner, func(c *condition) bool { return outer.names(c.name) || within(c) })
		})
	})
}
