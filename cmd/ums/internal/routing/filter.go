package routing

import (
	"errors"
	"strings"

	"github.com/mattn/go-runewidth"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/tism/filter"
)

// ParseFilter reads a filter from the command line. Its error is that of [Pointed].
func ParseFilter(text string) (filter.Filter, error) {
	f, err := filter.Parse(text)
	return f, Pointed(err)
}

// Pointed makes a filter's syntax error one of usage, which shows the filter with a
// caret under the fault. Any other error, or nil, it returns as it is.
func Pointed(err error) error {
	syntax, ok := errors.AsType[*filter.SyntaxError](err)
	if !ok {
		return err
	}
	// So much is shown on each side, which keeps the line from wrapping.
	const reach = 34
	if strings.TrimSpace(syntax.Text) == "" {
		return cli.Usagef("%w", err)
	}
	text := []rune(syntax.Text)
	at := min(max(syntax.Column-1, 0), len(text))
	before, after := cli.Line(string(text[:at])), cli.Line(string(text[at:]))
	if runewidth.StringWidth(before)+runewidth.StringWidth(after) > 2*reach {
		before, after = runewidth.TruncatePrefix(before, reach, "..."), runewidth.Truncate(after, reach, "...")
	}
	return cli.Usagef("%w\n  %s%s\n  %s^", err, before, after, strings.Repeat(" ", runewidth.StringWidth(before)))
}
