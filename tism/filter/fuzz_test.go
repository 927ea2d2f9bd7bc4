package filter

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
)

func FuzzParse(f *testing.F) {
	for _, text := range []string{
		`a = "John" and b < 400 and (c >= 1930 or d contains "wrath")`, `not a in [1.5, 2024-03-01 10:00, true]`,
		`"A b" like “x?\*\u{1b}*”`, `a == 12,50 && b`, `a in (1,5, 2) or 1 < b`, `a:b c`, `not a digest "k 2b7"`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		filter, err := Parse(text)
		if mistake, ok := errors.AsType[*SyntaxError](err); ok {
			if mistake.Column < 1 || mistake.Column > utf8.RuneCountInString(text)+1 || mistake.Mend == "" || printable(err.Error()) != err.Error() {
				t.Fatalf("%q", err)
			}
			return
		}
		check.OK(t, err)
		var again Filter
		check.OK(t, codec.Decode(codec.Encode(filter), &again))
		check.Equal(t, "decoded", again.Key(), filter.Key())
		check.Equal(t, "shown", printable(filter.String()), filter.String())
	})
}

func FuzzRelations(f *testing.F) {
	f.Add(`a contains "b" or b > 1`, `a like "ab?*" and not b = 2.5`, "abc", "2")
	f.Add(`a <= 2024-03-01 and not b suffix "é"`, `a in (1, "2024-03-01")`, "2024-03-01T10:00", "É")
	f.Add(`not a digest "k" or b digest "2b"`, `a digest "a b c d e f g h" and b < 1e300`, "x", "-1.5e200")
	f.Fuzz(func(t *testing.T, first, second, a, b string) {
		wide, _ := Parse(first)
		narrow, _ := Parse(second)
		event := Attrs{"a": ParseValue(a), "b": ParseValue(b)}
		check.Equal(t, "by clauses", matchByClauses(narrow, event), narrow.Match(event))
		switch {
		case !narrow.Match(event):
		case wide.Match(event) && !wide.Overlaps(narrow):
			t.Fatal("wrongly disjoint")
		case !wide.Match(event) && wide.Covers(narrow):
			t.Fatal("wrongly covered")
		case hasAll(event, narrow) && !slices.ContainsFunc(summed(t, []Attrs{event}), narrow.Reaches):
			t.Fatal("the summary is not reached")
		}
	})
}

func FuzzWildcards(f *testing.F) {
	f.Add("a*b?c*", "aXbbécd")
	f.Add("*ab*ab", "abab")
	f.Fuzz(func(t *testing.T, glob, text string) {
		filter, err := Parse("a like " + Quote(glob))
		if err != nil || strings.Contains(glob, `\`) {
			return
		}
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(fold(string([]rune(glob)))))
		want := regexp.MustCompile("(?s)^" + expression + "$").MatchString(fold(String(text).text))
		check.Equal(t, "match", filter.Match(Attrs{"a": String(text)}), want)
	})
}

func FuzzAttrs(f *testing.F) {
	f.Add(codec.Encode(Attrs{"b": Bool(true), "f": Float(2.5), "i": Int(-2), "s": String("É"), "t": hour(1)}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var attrs Attrs
		if codec.Decode(data, &attrs) != nil || attrs.Check() != nil {
			return
		}
		check.Equal(t, "encoded again", bytes.Equal(codec.Encode(attrs), data), true)
		check.Equal(t, "shown", printable(attrs.String()), attrs.String())
		for name, value := range attrs {
			if query, err := Parse(writeName(name) + " = " + value.Literal()); len(value.text) < 1000 {
				check.OK(t, err)
				check.Equal(t, "its own value", query.Match(attrs), true)
			}
		}
	})
}
