package cli

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// commanding reports whether a terminal might obey a character, or reorder the
// line for it, and not show it.
func commanding(r rune) bool {
	overrides := '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
	return unicode.IsControl(r) || overrides || r == '\u2028' || r == '\u2029'
}

// visible returns the character that stands in for a commanding one.
func visible(r rune) rune {
	const controlPictures = '\u2400'
	switch {
	case r < ' ':
		return controlPictures + r
	case commanding(r):
		return unicode.ReplacementChar
	}
	return r
}

// Line makes text safe to show as one line.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || r == '\r' {
			return ' '
		}
		return visible(r)
	}, text)
}

// Page makes text safe to show with its line breaks and tabs.
func Page(text io.Reader) io.Reader {
	return transform.NewReader(text, transform.Chain(
		runes.Remove(runes.Predicate(func(r rune) bool { return r == '\r' })),
		runes.Map(func(r rune) rune {
			if r == '\n' || r == '\t' {
				return r
			}
			return visible(r)
		}),
	))
}

// escapeJSON escapes the commanding characters that JSON lets stand in a string.
func escapeJSON(encoded string) string {
	var out strings.Builder
	for _, r := range encoded {
		if r != '\n' && commanding(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
