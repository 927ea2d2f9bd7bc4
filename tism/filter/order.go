package filter

import (
	"cmp"
	"math"
	"strings"
)

// Filters see values as points on one line: a missing value, then false and
// true, the numbers, the times, and text by its bytes. Every point has a next
// one, so every range can be written as "from here, up to but not there".

// The first point of each kind.
var (
	missing     = Value{}
	firstBool   = Bool(false)
	firstNumber = Float(-math.MaxFloat64)
	firstTime   = Value{kind: KindTime, bits: minTime}
	firstText   = String("")
	// pastText ends the line. No UTF-8 holds the byte ff.
	pastText = Value{kind: KindString, text: "\xff"}
)

// point returns v's place on the line. Values that filters take for equal
// have the same point.
func (v Value) point() Value {
	switch v.kind {
	case KindString:
		v.text = fold(v.text)
	case KindFloat:
		if f := v.float(); f == math.Trunc(f) && -(1<<63) <= f && f < 1<<63 {
			return Int(int64(f))
		}
	}
	return v
}

// compare orders two points.
func compare(a, b Value) int {
	switch {
	case a.kind == KindInt && b.kind == KindFloat:
		return compareMixed(a.bits, b.float())
	case a.kind == KindFloat && b.kind == KindInt:
		return -compareMixed(b.bits, a.float())
	case a.kind != b.kind:
		return cmp.Compare(a.kind, b.kind)
	case a.kind == KindString:
		return strings.Compare(a.text, b.text)
	case a.kind == KindFloat:
		return cmp.Compare(a.float(), b.float())
	}
	return cmp.Compare(a.bits, b.bits)
}

// compareMixed orders an integer and a float that equals no integer. Rounding
// makes them level only where the float is 2⁶³.
func compareMixed(i int64, f float64) int { return cmp.Or(cmp.Compare(float64(i), f), -1) }

// next returns the point that follows v.
func (v Value) next() Value {
	const dense = 1 << 53 // Floats hold every integer up to here.
	switch {
	case v == missing:
		return firstBool
	case v == Bool(true):
		return firstNumber
	case v == Float(math.MaxFloat64):
		return firstTime
	case v.kind == KindTime && v.bits == maxTime:
		return firstText
	case v.kind == KindString:
		v.text += "\x00"
		return v
	case v == Int(math.MaxInt64):
		return Float(1 << 63)
	case v.kind == KindFloat, v.kind == KindInt && -dense <= v.bits && v.bits < dense:
		f, _ := v.Float()
		return Float(math.Nextafter(f, math.Inf(1))).point()
	}
	v.bits++
	return v
}

// A span is the points from one, up to but not including another.
type span struct{ from, to Value }

// only returns the span of one point.
func only(point Value) span { return span{point, point.next()} }

// startingWith returns the span of all text that has a folded prefix.
func startingWith(prefix string) span {
	return span{Value{kind: KindString, text: prefix}, Value{kind: KindString, text: prefix + pastText.text}}
}

// whole returns the span of all that compares with a value of kind k.
func (k Kind) whole() span {
	switch k {
	case KindBool:
		return span{firstBool, firstNumber}
	case KindInt, KindFloat:
		return span{firstNumber, firstTime}
	case KindTime:
		return span{firstTime, firstText}
	}
	return span{firstText, pastText}
}

// single reports whether s holds just one point.
func (s span) single() bool {
	if s.from.kind == KindString {
		rest, ok := strings.CutPrefix(s.to.text, s.from.text)
		return ok && rest == "\x00"
	}
	return s.from.next() == s.to
}

// stem returns what all the text of s begins with. It must hold only text.
func (s span) stem() string {
	from, to, n := s.from.text, s.to.text, 0
	for n < len(from) && n < len(to) && from[n] == to[n] {
		n++
	}
	return strings.ToValidUTF8(from[:n], "")
}
