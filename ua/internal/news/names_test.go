package news

import (
	"strings"
	"testing"
	"unicode/utf8"

	"example.org/ums/internal/check"
)

func FuzzGroupName(f *testing.F) {
	for _, seed := range []string{"ops", "c++", "Café", "a b", "a%20b", ".a..b.", "a,b!*?[\\]:/", "日本\u00a0語"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" || !utf8.ValidString(name) {
			return
		}
		group := groupName(name)
		back, ok := targetName(group)
		check.Equal(t, "it is a group's name", ok, true)
		check.Equal(t, "the target", back, name)
		if len(splitNames([]string{group})) != 1 || strings.ContainsAny(group, `!*?[\]:/`) || strings.Contains(group+".", "..") {
			t.Errorf("%q cannot name a newsgroup", group)
		}
	})
}
