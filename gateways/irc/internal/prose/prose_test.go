package prose_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"example.org/ums/gateways/irc/internal/prose"
	"example.org/ums/internal/check"
)

func TestSplitting(t *testing.T) {
	for text, want := range map[string]string{
		"one two three":    "one two |three",
		"a\r\nb\r\rc":      "a|b||c",
		"語語語語":             "語語語|語",
		"abcdefghie\u0301": "abcdefghi|e\u0301",
	} {
		var pieces []string
		for piece := range prose.Split(text, 10) {
			pieces = append(pieces, piece.Text)
		}
		check.Equal(t, text, strings.Join(pieces, "|"), want)
	}
}

func TestOnlyAQuoteThatWasBroughtInGoes(t *testing.T) {
	for _, quote := range []string{"\nAlice wrote:\n> a\n>\n> b\n\n", "\nOn Monday, Alice <\nalice@a.example> wrote:\n\n> a"} {
		check.Equal(t, quote, prose.WithoutQuote("Yes."+quote), "Yes.")
	}
	for _, text := range []string{"Look:\n> a log", "Hi.\nAlice wrote:\n> a\nNo.", "Alice wrote:\n> a", "> a", "Hi.\nAs I wrote:", ""} {
		check.Equal(t, text, prose.WithoutQuote(text), text)
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"a b c", "\x01VERSION\x01", "\r\nQUIT", "\xff\x81\x9b", "👩‍👩‍👧‍👦👩‍👩‍👧‍👦", "\u2028\u202e", "  "} {
		f.Add([]byte(seed), uint8(0))
	}
	f.Fuzz(func(t *testing.T, raw []byte, extra uint8) {
		text, guessed := prose.Decode(raw)
		check.Equal(t, "guessed", guessed, text != string(raw))
		width, whole := utf8.UTFMax+int(extra), ""
		for piece := range prose.Split(text, width) {
			commands := func(r rune) bool { return r != '\t' && unicode.IsControl(r) }
			if len(piece.Text) > width || !utf8.ValidString(piece.Text) || strings.ContainsFunc(piece.Text, commands) {
				t.Fatalf("%q has the piece %q", text, piece.Text)
			}
			whole += piece.Text
		}
		check.Equal(t, "the pieces together", whole, prose.Clean(strings.NewReplacer("\r", "", "\n", "", "\u2028", "", "\u2029", "").Replace(text)))
	})
}
