package relay

import (
	"bufio"
	"strings"
	"testing"
	"unicode"

	"example.org/ums/ta/wire"
)

func FuzzReply(f *testing.F) {
	f.Add("250-a\r\n250 b\r\n")
	f.Add("550 5.1.1 no\n")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := readReply(bufio.NewReader(strings.NewReader(text)))
		if err != nil {
			return
		}
		verdict := r.verdict("host")
		if final := wire.Final(verdict); final && r.code/100 != 5 || final != strings.HasPrefix(verdict.Status, "5.") {
			t.Errorf("%q became %+v", text, *verdict)
		}
	})
}

func FuzzPath(f *testing.F) {
	f.Add("bob@b.example")
	f.Add(`"a> b"@bücher.example`)
	f.Add("a@b> NOTIFY=NEVER <c@d.example")
	f.Fuzz(func(t *testing.T, address string) {
		p, ok := newPath(address)
		if !ok {
			return
		}
		text := string(p)
		if strings.ContainsFunc(text, unicode.IsControl) || text[1] != '"' && strings.ContainsAny(text[1:len(text)-1], "<> ") {
			t.Errorf("%q became %q", address, p)
		}
	})
}
