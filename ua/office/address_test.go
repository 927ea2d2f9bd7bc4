package office

import (
	"net/mail"
	"strings"
	"testing"

	"example.org/ums/keys"
)

// FuzzAddress checks that a sound address can stand in a command, and that
// another reader finds no other domain or user in it.
func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"a@x.example", `"a b\"c"@x`, "A+b@bücher.example", "a@b@c", `"a@b"@c`, "a\r\n@x", "a(b)@x", "\u212a@x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, sound := parseAddress(text)
		if !sound {
			return
		}
		if strings.ContainsAny(text, "\r\n\x00") || a.domain.Check() != nil {
			t.Fatalf("%q passes as %+v", text, a)
		}
		if name, ok := a.name(); ok && !strings.HasPrefix(strings.ToLower(a.local)+"+", string(name)+"+") {
			t.Fatalf("%q has the name %q", text, name)
		}
		if other, err := mail.ParseAddress("<" + text + ">"); err == nil {
			at := strings.LastIndex(other.Address, "@")
			if domain, _ := keys.ParseDomain(other.Address[at+1:]); domain != a.domain || other.Address[:at] != a.local {
				t.Fatalf("%q is %+v, and to net/mail %q", text, a, other.Address)
			}
		}
	})
}
