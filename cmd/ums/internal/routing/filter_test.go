package routing

import (
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"example.org/ums/internal/check"
)

func TestTheCaretIsUnderTheFault(t *testing.T) {
	long := strings.Repeat(" and year > 1930", 20)
	for _, text := range []string{
		`)`, `year > 1930 and )`, `title = "怒りの葡萄" and )`, "year > 1930\n\tand ) \x1b[2J", `a = 1` + long + ` and )` + long,
	} {
		_, err := ParseFilter(text)
		lines := strings.Split(err.Error(), "\n")
		check.Equal(t, "lines", len(lines), 3)
		before, _, _ := strings.Cut(lines[1], ")")
		check.Equal(t, "the caret of "+text, lines[2], strings.Repeat(" ", runewidth.StringWidth(before))+"^")
		check.Equal(t, "it fits a terminal", runewidth.StringWidth(lines[1]) <= 75, true)
		check.Equal(t, "an escape is shown", strings.Contains(err.Error(), "\x1b"), false)
	}
}
