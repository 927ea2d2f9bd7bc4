package syntax

import (
	"strings"
	"unicode"
)

// CutQuoted splits off the quoted string (RFC 5322 section 3.2.4) that value
// starts with, and unquotes it. A backslash escapes only a quote or another
// backslash, since mailers send Windows paths unescaped.
func CutQuoted(value string) (content, rest string) {
	var text strings.Builder
	for i := 1; i < len(value); i++ {
		if value[i] == '"' {
			return text.String(), value[i+1:]
		}
		if strings.HasPrefix(value[i:], `\"`) || strings.HasPrefix(value[i:], `\\`) {
			i++
		}
		text.WriteByte(value[i])
	}
	return text.String(), ""
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Quoted spells text as a quoted string.
func Quoted(text string) string { return `"` + quoteEscaper.Replace(text) + `"` }

// CutComment splits off the comment (RFC 5322 section 3.2.2) that value starts
// with, and drops its outer brackets.
func CutComment(value string) (content, rest string) {
	depth := 0
	for i := 0; i < len(value); i++ {
		switch value[i] {
		case '\\':
			i++
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return value[1:i], value[i+1:]
			}
		}
	}
	return value[1:], ""
}

// WithoutComments replaces each comment in value by a space.
func WithoutComments(value string) string {
	var text strings.Builder
	for {
		i := strings.IndexByte(value, '(')
		if i < 0 {
			return text.String() + value
		}
		text.WriteString(value[:i] + " ")
		_, value = CutComment(value[i:])
	}
}

// OneLine replaces line ends and other control characters by spaces.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
