package lists

import (
	"strings"
	"testing"
)

func FuzzParseAddress(f *testing.F) {
	for _, tag := range []string{"", "owner", "Confirm-abc", "unsubscribe", "unsubscribe-a-b", "bounces-", "-"} {
		f.Add(tag)
	}
	f.Fuzz(func(t *testing.T, tag string) {
		a, known := parseAddress("dev@a.example", tag)
		if !known {
			return
		}
		_, written, _ := strings.Cut(strings.TrimSuffix(a.String(), "@a.example"), "+")
		if again, known := parseAddress(a.List, written); !known || again != a {
			t.Errorf("%q is read as %+v, and its spelling as %+v", tag, a, again)
		}
	})
}
