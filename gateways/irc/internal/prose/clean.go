// Package prose carries people's text into IRC lines and out of them. Whatever it
// gives for a line is UTF-8 with no line break, CTCP marker, colour code or bidi
// override, so that text stays text.
package prose

import (
	"strings"
	"unicode"
)

// Clean makes text safe for one line. What a client or a terminal might obey is
// shown as a picture of itself.
func Clean(text string) string {
	const controlPictures = '\u2400'
	if printable(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return r
		case breaksLine(r):
			return ' '
		case r < ' ':
			return controlPictures + r
		case unicode.IsControl(r), '\u202a' <= r && r <= '\u202e', '\u2066' <= r && r <= '\u2069':
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func breaksLine(r rune) bool { return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' }

// printable reports whether text is all printable ASCII, as most chat is.
func printable(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}
