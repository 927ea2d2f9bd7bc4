package cell

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/currency"

	"example.org/ums/tism/filter"
)

var (
	code = regexp.MustCompile(`^(0\d+|\+\d[\d ]{6,}|\d{9}[xX]|\d{19,}|\d\d+[eE]\d+)$`)
	// amount is a sign, a currency, a sign, digits, a sign and a unit.
	amount = regexp.MustCompile(`^([-+–]?)(?:([A-Z]{0,2}\p{Sc}|[A-Z]{3}|Fr\.|kr\.?) ?)?(-?)([.,]?\d(?:[\d.,'’ ]*\d)?(?:[eE][-+]?\d{1,3})?)(-?)(?: ?(\p{Sc}|%)| (\pL{1,3}\.?))?$`)
	// A dash stands for no cents in 12,- and 9.–, and for zero in an accountant's $ -.
	noCents = regexp.MustCompile(`(\d)[.,][-–—]{1,2}( |$)`)
	nothing = regexp.MustCompile(`^(\p{Sc} *-|- *\p{Sc})$`)

	withPoint = notation{
		regexp.MustCompile(`^(0|[1-9]\d*|[1-9]\d{0,2}([,'’ ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})?(\.\d+)?([eE][-+]?\d+)?$`),
		strings.NewReplacer(",", "", "'", "", "’", "", " ", ""),
	}
	withComma = notation{
		regexp.MustCompile(`^(0|[1-9]\d*|[1-9]\d{0,2}([.'’ ]\d{3})+)?(,\d+)?([eE][-+]?\d+)?$`),
		strings.NewReplacer(".", "", "'", "", "’", "", " ", "", ",", "."),
	}
)

// readNumber returns nil for what is no number in either style.
func readNumber(text string) *meanings {
	// Accountants put a loss in brackets. "(1939)" alone is more likely a year.
	if inner, ok := strings.CutPrefix(text, "("); ok && strings.HasSuffix(inner, ")") && !year.MatchString(inner[:len(inner)-1]) {
		text = "-" + inner[:len(inner)-1]
	}
	part := amount.FindStringSubmatch(noCents.ReplaceAllString(text, "$1$2"))
	if part == nil {
		return nil
	}
	sign, before, digits, after := part[1]+part[3]+part[5], part[2], part[4], part[6]+part[7]
	switch sign {
	case "", "+", "-":
	case "–":
		sign = "-"
	default:
		return nil
	}
	if before != "" && (after != "" || !isCurrency(before)) || monthOf(after) != 0 {
		return nil
	}
	m := meanings{unit: before + after}
	var ok bool
	if m.first, ok = withPoint.read(sign, digits); ok {
		m.fits |= Point
	}
	if m.second, ok = withComma.read(sign, digits); ok {
		m.fits |= Comma
	}
	if m.fits == 0 {
		return nil
	}
	// No price in these currencies has three places after a comma.
	if m.fits == either && strings.ContainsAny(before, "$£¥₹₩") && strings.Contains(digits, ",") {
		m.fits = Point
	}
	m.plain = !strings.ContainsAny(digits, ".,")
	return &m
}

// isCurrency tells "EUR 12" from "RFC 822".
func isCurrency(unit string) bool {
	_, err := currency.ParseISO(unit)
	return err == nil || strings.Trim(unit, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != ""
}

// notation is a decimal mark, with the marks between thousands that go with it.
type notation struct {
	form  *regexp.Regexp
	plain *strings.Replacer
}

func (n notation) read(sign, digits string) (filter.Value, bool) {
	if !n.form.MatchString(digits) {
		return filter.Value{}, false
	}
	return ParseNumber(sign + n.plain.Replace(digits))
}

// ParseNumber reads a number as programs write it. A whole one is an integer,
// however it is spelled.
func ParseNumber(text string) (filter.Value, bool) {
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return filter.Int(i), true
	}
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return filter.Value{}, false
	case f == math.Trunc(f) && math.Abs(f) < 1<<53:
		return filter.Int(int64(f)), true
	}
	return filter.Float(f), true
}
