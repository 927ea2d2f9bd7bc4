package filter

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ErrSyntax marks every [SyntaxError].
var ErrSyntax = errors.New("bad filter")

// SyntaxError says where a filter is wrong or past a bound, and how to mend it.
type SyntaxError struct {
	Text    string // the filter as typed
	Column  int    // in characters, from 1
	Problem string
	Mend    string
}

// syntaxError reports a problem at a byte of text.
func syntaxError(text string, at int, problem, mend string) error {
	return &SyntaxError{
		Text:    text,
		Column:  utf8.RuneCountInString(text[:at]) + 1,
		Problem: printable(problem),
		Mend:    printable(mend),
	}
}

// Error is one short line that is safe on a terminal.
func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%v: column %d: %s; %s", ErrSyntax, e.Column, e.Problem, e.Mend)
}

func (e *SyntaxError) Unwrap() error { return ErrSyntax }

// printable puts a space for each character that does not print.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// brief shortens what a person typed, for a message.
func brief(text string) string {
	if short := clip(text, 80); short != text {
		return short + "…"
	}
	return text
}
