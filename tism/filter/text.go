package filter

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// fold returns the form in which text is compared: one letter case, one
// Unicode normal form, and the quotes, dashes and spaces of a typewriter.
func fold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	// Lowering settles the scripts, such as Cherokee, whose cases Fold only swaps.
	return norm.NFC.String(strings.Map(typewritten, strings.ToLower(cases.Fold().String(norm.NFD.String(text)))))
}

// typewritten undoes what phones and word processors do to text as it is typed.
func typewritten(r rune) rune {
	switch r {
	case '‘', '’', '‚', 'ʼ':
		return '\''
	case '“', '”', '„':
		return '"'
	case '‐', '‑', '–', '—':
		return '-'
	case '\u00A0', '\u202F':
		return ' '
	}
	return r
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// FoldName returns the attribute name for a column's header or a typed name:
// its words in lower case, joined by _. "First Edition" gives first_edition.
// It is empty if header has no letter or digit.
func FoldName(header string) string {
	return strings.Join(strings.FieldsFunc(fold(header), func(r rune) bool { return !inName(r) }), "_")
}

func inName(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// Quote returns text as a filter writes it: in double quotes, with every
// character that does not print as \u{hex}.
func Quote(text string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted.WriteByte('\\')
			quoted.WriteRune(r)
		case unicode.IsPrint(r):
			quoted.WriteRune(r)
		default:
			fmt.Fprintf(&quoted, `\u{%x}`, r)
		}
	}
	quoted.WriteByte('"')
	return quoted.String()
}

// clip returns as many whole characters of text as fit in size bytes.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}
