package cells

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"example.org/ums/internal/check"
)

func TestRowsBreakAtSpacesAndNeverInACharacter(t *testing.T) {
	for text, want := range map[string][]string{
		"":                 {""},
		"one two three":    {"one ", "two ", "three"},
		"abcde fghij":      {"abcde ", "fghij"},
		"a bcdefghi":       {"a ", "bcdef", "ghi"},
		"日本語です":            {"日本", "語で", "す"},
		"abcde\u0301fg":    {"abcde\u0301", "fg"},
		"abcd\x1b[2Jefghi": {"abcd\x1b", "[2Jef", "ghi"},
	} {
		check.Same(t, text, Ruler{}.Rows(text, 5), want)
	}
}

func TestCuttingAndStyles(t *testing.T) {
	line := Join(Bold.Text("日本"), (Faint | Red).Text("語\x1b"))
	check.Equal(t, "whole", line.String(), "\x1b[1m日本\x1b[m\x1b[2;31m語␛\x1b[m")
	check.Equal(t, "fitted", Ruler{}.Fit(line, 6).Text(), "日本… ")
	check.Equal(t, "spread", Ruler{}.Spread(line, Plain.Text("12"), 7).Text(), "日…  12")
}

func FuzzWrap(f *testing.F) {
	f.Add("日本語 e\u0301 👨‍👩‍👧 ❤️ \x1b[2J\u202e\xff\r\n two  words", uint8(4))
	f.Add("\u0301\u0600 a", uint8(1))
	f.Fuzz(func(t *testing.T, text string, width uint8) {
		for _, r := range []Ruler{{ansi.WcWidth}, {ansi.GraphemeWidth}} {
			check.Equal(t, "the rows together", strings.Join(r.Rows(text, int(width)), ""), text)
			for _, line := range r.Wrap(int(width), Plain.Paragraphs(text)...) {
				if shown := line.String(); r.Method.StringWidth(shown) > int(width) || strings.ContainsAny(shown, "\x1b\r\n\u009b\u202e") {
					t.Fatalf("%q in a width of %d", shown, width)
				}
			}
		}
	})
}
