package archive

import (
	"strings"
	"testing"
)

// A URL that is accepted names a user and a server, and one that is not is never repeated.
func FuzzAccount(f *testing.F) {
	for _, seed := range []string{"@Mail.example/a/b", "@[::1]:143", "#@a", "%zz@a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := parseAccount("imaps://alice:hunter2" + text)
		if err != nil && strings.Contains(err.Error(), "hunter2") || err == nil && (a.user == "" || a.host == "" || a.port == "") {
			t.Errorf("got %+v, %v", a, err)
		}
	})
}
