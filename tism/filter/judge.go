package filter

import "slices"

// maxSteps bounds the work of comparing two filters. A step is about one
// look-up in a set, or a pattern's reading of a few bytes.
const maxSteps = 20_000

// A judge compares conditions until its steps are spent. From then on it finds
// that any two meet, and that none lies within another.
type judge struct{ steps int }

func newJudge() *judge { return &judge{steps: maxSteps} }

func (j *judge) spend(steps int) bool {
	j.steps -= steps
	return !j.spent()
}

func (j *judge) spent() bool { return j.steps < 0 }

// fits reports that text, or all text of a shape, is known to fit p.
func (j *judge) fits(text string, p *pattern) bool {
	return j.spend(1+len(text)/4) && p.matches(text)
}

// fitsOne reports that text is known to fit one of patterns.
func (j *judge) fitsOne(text string, patterns []*pattern) bool {
	return slices.ContainsFunc(patterns, func(p *pattern) bool { return j.fits(text, p) })
}

// admits reports that text is known to have one of c's digests.
func (j *judge) admits(text string, c *condition) bool {
	return c.digests == nil || j.spend(8+len(text)/32) && c.admits(text)
}

// shape returns a shape that all the text of s has.
func (s span) shape() string {
	if s.single() {
		return s.from.text
	}
	return s.stem() + anyRun
}

// meet reports whether some value may pass both a and b.
func (j *judge) meet(a, b *condition) bool {
	if !j.spend(min(len(a.values), len(b.values))) {
		return true
	}
	if j.clash(a, b) || j.clash(b, a) {
		return j.spent()
	}
	shareDigest := a.digests == nil || b.digests == nil || !j.spend(min(len(a.digests), len(b.digests))) || a.digests.meets(b.digests)
	for shared := range a.values.common(b.values) {
		if !j.spend(1) || shared.from.kind != KindString || shareDigest && j.mayFit(shared, a) && j.mayFit(shared, b) {
			return true
		}
	}
	return j.spent()
}

// clash reports that a pattern which a asks for rules b out.
func (j *judge) clash(a, b *condition) bool {
	return slices.ContainsFunc(a.like, func(p *pattern) bool {
		return j.spend(len(b.like)*(1+len(p.shape)/64)) && slices.ContainsFunc(b.like, p.excludes) || j.fitsOne(p.shape, b.unlike)
	})
}

// mayFit reports whether some text of s may pass c's patterns and digests.
func (j *judge) mayFit(s span, c *condition) bool {
	if s.single() && (!j.admits(s.from.text, c) || !all(c.like, func(p *pattern) bool { return j.fits(s.from.text, p) })) {
		return false
	}
	return len(c.unlike) == 0 || !j.fitsOne(s.shape(), c.unlike)
}

// within reports that every value which passes inner passes outer.
func (j *judge) within(inner, outer *condition) bool {
	for _, part := range inner.values {
		if !j.spend(1) || !outer.values.includes(part) {
			return false
		}
	}
	return j.alwaysAdmitted(inner, outer) && all(outer.like, func(p *pattern) bool { return j.always(inner, p) }) &&
		all(outer.unlike, func(p *pattern) bool { return j.never(inner, p) }) && !j.spent()
}

// alwaysAdmitted reports that all the text which passes inner has one of outer's digests.
func (j *judge) alwaysAdmitted(inner, outer *condition) bool {
	return outer.digests == nil || j.spend(len(inner.digests)) && all(inner.allowed(), outer.digests.includes) ||
		all(inner.values.from(firstText), func(part span) bool { return part.single() && j.admits(part.from.text, outer) })
}

// always reports that all which passes c fits p. Only text may pass c.
func (j *judge) always(c *condition, p *pattern) bool {
	return slices.ContainsFunc(c.like, func(q *pattern) bool { return j.fits(q.shape, p) }) ||
		all(c.values, func(part span) bool { return j.fits(part.shape(), p) })
}

// never reports that nothing which passes c fits p.
func (j *judge) never(c *condition, p *pattern) bool {
	return j.fitsOne(p.shape, c.unlike) || all(c.values.from(firstText), func(part span) bool {
		return part.single() && !j.fits(part.from.text, p) && !j.spent()
	})
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
