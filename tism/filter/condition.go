package filter

import "slices"

// A condition is all that a clause asks of one attribute: a point in values
// that, if it is text, has one of digests and fits every pattern in like and none
// in unlike. With anything in like, values holds only text. A condition never changes.
type condition struct {
	name         string
	values       set
	digests      set // nil allows all
	like, unlike []*pattern
}

// shaped returns the condition that text has a shape, without a pattern if a
// span says as much.
func shaped(name, shape string) *condition {
	head := headOf(shape)
	switch shape {
	case head:
		return &condition{name: name, values: set{only(String(head))}}
	case head + anyRun, head + anyRun + anyRun:
		return &condition{name: name, values: set{startingWith(head)}}
	}
	return &condition{name: name, values: set{startingWith(head)}, like: []*pattern{newPattern(shape)}}
}

func (c *condition) holds(point Value) bool {
	return c.values.has(point) && (point.kind != KindString || c.fits(point.text))
}

// fits reports whether folded text passes c's patterns and digests.
func (c *condition) fits(text string) bool {
	for _, p := range c.like {
		if !p.matches(text) {
			return false
		}
	}
	return !slices.ContainsFunc(c.unlike, func(p *pattern) bool { return p.matches(text) }) && c.admits(text)
}

// plain reports whether c has no patterns and no digests.
func (c *condition) plain() bool { return !c.patterned() && c.digests == nil }

func (c *condition) patterned() bool { return len(c.like)+len(c.unlike) > 0 }

// required reports whether c fails where its attribute is missing.
func (c *condition) required() bool { return !c.values.has(missing) }

// isAny reports whether c asks only that its attribute be there.
func (c *condition) isAny() bool { return c.plain() && slices.Equal(c.values, present) }

func (c *condition) size() int { return len(c.values) + len(c.digests) + len(c.like) + len(c.unlike) }

// negated returns the opposite of a single test's condition.
func (c *condition) negated() *condition {
	if c.plain() {
		return &condition{name: c.name, values: c.values.complement()}
	}
	if c.digests != nil {
		return sifted(c.name, everything, allDigests.without(c.digests))
	}
	return &condition{name: c.name, values: everything, unlike: c.like}
}

// and returns the condition that c and d both hold. Patterns and digests that have only
// single texts left to judge are applied to them, and dropped.
func (c *condition) and(d *condition) *condition {
	both := sifted(c.name, slices.Collect(c.values.common(d.values)), slices.Collect(c.allowed().common(d.allowed())))
	both.like, both.unlike = slices.Concat(c.like, d.like), slices.Concat(c.unlike, d.unlike)
	if both.plain() || !set(slices.Collect(both.values.common(allText))).listed() {
		return both
	}
	var refused []span
	for text := range both.values.common(allText) {
		if !both.fits(text.from.text) {
			refused = append(refused, text)
		}
	}
	return &condition{name: c.name, values: both.values.without(union(refused...))}
}

// joins reports whether one condition can say that c or d holds.
func (c *condition) joins(d *condition) bool {
	return c.name == d.name && !c.patterned() && !d.patterned() &&
		(c.digests == nil && d.digests == nil || !c.values.hasText() || !d.values.hasText())
}

// or returns that condition.
func (c *condition) or(d *condition) *condition {
	return &condition{name: c.name, values: union(slices.Concat(c.values, d.values)...), digests: slices.Concat(c.digests, d.digests)}
}
