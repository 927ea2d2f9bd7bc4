package watch

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/tism/filter"
)

func TestWordsAreToldFromFilters(t *testing.T) {
	for text, words := range map[string][]string{
		`outage`:                   {"outage"},
		` disk  "is full" `:        {"disk", "is full"},
		`black and white`:          {"black", "and", "white"},
		`made in china`:            {"made", "in", "china"},
		`"a = b" alice@a.example`:  {"a = b", "alice@a.example"},
		`https://a.example/?b=c`:   {"https://a.example/?b=c"},
		`subject matter`:           {"subject", "matter"},
		`subject contains "a = b"`: nil,
		`size > 5`:                 nil,
	} {
		s := check.Must(ParseSearch(text))(t)
		check.Equal(t, text, strings.Join(s.Words, "|"), strings.Join(words, "|"))
		check.Equal(t, text+" is a filter", !s.Filter.IsZero(), words == nil)
	}
	for _, text := range []string{`size >`, `subject holds "a"`, `subject contains`, `(from = "a"`, `title contains "a`, `from = "a" and`} {
		check.Is(t, text, check.Err(ParseSearch(text)), filter.ErrSyntax)
	}
	check.Equal(t, "a choice of words is refused", check.Err(ParseSearch("cats or dogs")) != nil, true)
}

func FuzzParseSearch(f *testing.F) {
	f.Add(`disk "is full"`)
	f.Add(`subject contains "a" and size < 5`)
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ParseSearch(text); err == nil && !s.Filter.IsZero() && len(s.Words) > 0 {
			t.Errorf("%q is both a filter and words", text)
		}
	})
}
