package spell_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"example.org/ums/gateways/irc/internal/spell"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
)

func TestNicks(t *testing.T) {
	for nick, p := range map[string]spell.Person{
		"j.o'neil":                            {Address: "j.o'neil@a.example", Verified: true},
		"bob|b.example":                       {Address: "bob@b.example", Verified: true},
		"[unverified]bob|a.example":           {Address: "bob@a.example", Verified: false},
		"[unverified]^2bx+y^7c^21|b.example":  {Address: "+x+y|!@b.example", Verified: false},
		"^5bunverified^5dbob^0d^0a|b.example": {Address: "[unverified]bob\r\n@b.example", Verified: true},
	} {
		check.Equal(t, "the nick", p.Nick("a.example"), nick)
		read, _ := spell.ParseNick(strings.ToUpper(nick), "a.example")
		check.Equal(t, nick, read, p)
	}
}

func TestLongNamesStayApart(t *testing.T) {
	long := strings.Repeat("a", 200)
	one, other := spell.Person{Address: keys.Address("x@" + long + "1")}, spell.Person{Address: keys.Address("x@" + long + "2")}
	check.Equal(t, "the same nick", one.Nick("") == other.Nick(""), false)
	check.Equal(t, "the same channel", spell.Key(spell.Channel(long+"1")) == spell.Key(spell.Channel(long+"2")), false)
	check.Equal(t, "the key", spell.Key("#CAFE\u0301%20x"), spell.Key(spell.Channel("café x")))
}

func FuzzSpelling(f *testing.F) {
	for _, seed := range []string{"ops", "a b,c:d%", "%41", "%_", "^_", "\r\n\x00\xff", "\u202e\u200b", "#x", strings.Repeat("語 ", 99)} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, verified bool) {
		word := func(word, forbidden string, most int) {
			odd := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(forbidden, r) }
			if len(word) > most || !utf8.ValidString(word) || strings.ContainsFunc(word, odd) {
				t.Fatalf("%q is spelled %q", text, word)
			}
		}
		channel := spell.Channel(text)
		word(channel, " ,:", spell.MaxChannel)
		if name, ok := spell.ParseChannel(channel); ok || text != "" && len(text) < 40 {
			check.Equal(t, "the name", name, text)
		}
		p := spell.Person{Address: keys.Address(strings.ReplaceAll(text, "@", "") + "@b.example"), Verified: verified}
		nick := p.Nick("a.example")
		word(nick, " ,:!@#*?", spell.MaxNick)
		if read, ok := spell.ParseNick(nick, "a.example"); ok || len(text) < 20 {
			check.Equal(t, "the person", read, p)
		}
	})
}
