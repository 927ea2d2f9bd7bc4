package letter

import (
	"net/mail"
	"strings"
	"testing"
	"unicode"

	"example.org/ums/internal/check"
)

// Any list can be read, and nothing in a quoted name passes for an address.
func FuzzMailboxes(f *testing.F) {
	for _, seed := range []string{`Doe, J <j@a.example>, g: "a b"@c, (d) e@f;`, `<@a,@b:c@d>`, `" <x@y>, \`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		check.Equal(t, "more mailboxes than bytes", len(parseMailboxes(text)) > len(text), false)
		if strings.ContainsFunc(text, unicode.IsControl) {
			return
		}
		written := mail.Address{Name: text, Address: "alice@a.example"}
		if got := parseMailboxes(written.String()); len(got) != 1 || got[0].Address != written.Address {
			t.Errorf("%s is read as %q", &written, got)
		}
	})
}
