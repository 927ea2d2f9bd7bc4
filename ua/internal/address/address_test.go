package address

import (
	"strings"
	"testing"
	"unicode"
)

// An address that is accepted can stand in a command, and is read again as itself.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"Alice <a+b@Bücher.example>", `"a,b"@c.example`, "a(b@c.example; d@e.example,", "a@b.example\r\nRSET"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, each := range append(Split([]string{text}), text) {
			mailbox, user, err := Parse(each)
			if err != nil {
				continue
			}
			if again, same, err := Parse(mailbox); err != nil || again != mailbox || same != user || strings.ContainsFunc(mailbox, unicode.IsControl) {
				t.Errorf("%q is %q of %q, and then %q of %q: %v", each, mailbox, user, again, same, err)
			}
		}
	})
}
