package filter

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Kind is the type of a [Value].
type Kind uint8

// The kinds of value. KindNone is that of the zero Value, which stands for a
// missing attribute.
const (
	KindNone Kind = iota
	KindBool
	KindInt
	KindFloat
	KindTime
	KindString
)

func (k Kind) String() string {
	return [...]string{"none", "bool", "integer", "float", "time", "string"}[k]
}

// Value is an attribute's value. Go's == tells whether two are identical;
// filters compare more loosely.
type Value struct {
	kind Kind
	bits int64 // 0 or 1, an integer, a float's bits, or microseconds since 1970
	text string
}

// The years 0 to 9999, which RFC 3339 can write, in microseconds.
const (
	minTime = -62167219200_000000
	maxTime = 253402300799_999999
)

// String returns a text value. Bytes that are not UTF-8 become U+FFFD.
func String(s string) Value {
	return Value{kind: KindString, text: strings.ToValidUTF8(s, "\uFFFD")}
}

// Int returns an integer value.
func Int(i int64) Value { return Value{kind: KindInt, bits: i} }

// Float returns a float value, or the zero Value if f is not finite.
func Float(f float64) Value {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return Value{}
	case f == 0:
		return Value{kind: KindFloat} // There is one zero.
	}
	return Value{kind: KindFloat, bits: int64(math.Float64bits(f))}
}

// Bool returns a truth value.
func Bool(b bool) Value {
	if b {
		return Value{kind: KindBool, bits: 1}
	}
	return Value{kind: KindBool}
}

// Time returns an instant, to the microsecond, or the zero Value if t is
// outside the years 0 to 9999.
func Time(t time.Time) Value {
	if year := t.UTC().Year(); year < 0 || year > 9999 {
		return Value{}
	}
	return Value{kind: KindTime, bits: t.UnixMicro()}
}

// Kind returns the type of v.
func (v Value) Kind() Kind { return v.kind }

// Int returns v's integer, if it is one.
func (v Value) Int() (int64, bool) {
	if v.kind != KindInt {
		return 0, false
	}
	return v.bits, true
}

// Float returns v's number, if it is a float or an integer.
func (v Value) Float() (float64, bool) {
	if v.kind == KindFloat {
		return v.float(), true
	}
	i, ok := v.Int()
	return float64(i), ok
}

// Bool returns v's truth value, if it is one.
func (v Value) Bool() (value, ok bool) { return v == Bool(true), v.kind == KindBool }

// Time returns v's instant in UTC, if it is one.
func (v Value) Time() (time.Time, bool) {
	if v.kind != KindTime {
		return time.Time{}, false
	}
	return v.time(), true
}

func (v Value) float() float64  { return math.Float64frombits(uint64(v.bits)) }
func (v Value) time() time.Time { return time.UnixMicro(v.bits).UTC() }

// String returns v as people read it: text just as it is, control codes
// included, and midnight in UTC as a date.
func (v Value) String() string {
	switch {
	case v.kind == KindNone || v.kind == KindString:
		return v.text
	case v.kind == KindTime && v.bits%day == 0:
		return v.time().Format(time.DateOnly)
	}
	return v.Literal()
}

// Literal returns v as a filter writes it, which is safe on a terminal.
func (v Value) Literal() string {
	switch v.kind {
	case KindBool:
		return strconv.FormatBool(v.bits == 1)
	case KindInt:
		return strconv.FormatInt(v.bits, 10)
	case KindFloat:
		return formatFloat(v.float())
	case KindTime:
		return v.time().Format(time.RFC3339Nano)
	}
	return Quote(v.text)
}

// formatFloat writes f so that it reads back as a float.
func formatFloat(f float64) string {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e15) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

var (
	integerSyntax = regexp.MustCompile(`^-?(0|[1-9][0-9]*)$`)
	// An exponent needs a point or a sign, so that a code such as 12e45 stays text.
	floatSyntax = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+([eE][-+]?[0-9]+)?|[eE][-+][0-9]+)$`)
)

// ParseValue types a word as `ums pub` does: true or false, an integer, a
// float, an ISO 8601 date or time (in UTC unless it has a zone), or else text.
// What a number would not keep stays text: 007, +4420, or 30 digits.
func ParseValue(text string) Value {
	switch {
	case strings.EqualFold(text, "true"):
		return Bool(true)
	case strings.EqualFold(text, "false"):
		return Bool(false)
	case integerSyntax.MatchString(text):
		if i, err := strconv.ParseInt(text, 10, 64); err == nil {
			return Int(i)
		}
	case floatSyntax.MatchString(text):
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return Float(f)
		}
	}
	if instant, ok := parseTime(text); ok {
		return instant
	}
	return String(text)
}

const day = int64(24 * time.Hour / time.Microsecond)

var timeLayouts = []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04"}

func parseTime(text string) (Value, bool) {
	if len(text) < len(time.DateOnly) || len(text) > len(time.RFC3339Nano) || text[4] != '-' {
		return Value{}, false
	}
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return Time(t), Time(t).kind == KindTime
		}
	}
	return Value{}, false
}
