package listing

import (
	"slices"
	"strings"
	"testing"

	"example.org/ums/ta/wire"
)

// A target is found by its own name, under the key that is asked for.
func FuzzWords(f *testing.F) {
	for _, seed := range []string{"Go-Nuts 2", "東京の天気 ☂", "e\u0301 ß", "blog", "a@b.example"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		q, err := parseQuery(text)
		if err != nil || strings.Contains(text, "@") {
			return
		}
		if named := (wire.PublicTarget{Name: text}); q.fit(named) != wholeName || !slices.Contains(Keys(named), q.key()) {
			t.Errorf("the words %q do not find it", q.words)
		}
	})
}
