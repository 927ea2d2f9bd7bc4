// Package spell writes addresses as nicks and targets' names as channels, and
// reads them back. No two have the same spelling, and none holds a character that
// means something in an IRC line.
package spell

import (
	"cmp"
	"strings"

	"example.org/ums/keys"
)

// MaxNick bounds a nick, in bytes.
const MaxNick = 96

const (
	// doubt leads the nick of someone who may not be who they claim. It comes first,
	// so that a client which shortens nicks keeps it.
	doubt = "[unverified]"
	// at stands for the @, which would end a nick.
	at = "|"

	maxUser, maxHost = 16, 63
)

var nicks = escaping{mark: '^', most: MaxNick, plain: func(r rune, first bool) bool {
	return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_' || !first && strings.ContainsRune(".-'+", r)
}}

// Person is an address, and whether it is more than a claim.
type Person struct {
	Address  keys.Address
	Verified bool
}

// Nick returns what a user at home calls the person: bob for a colleague,
// bob|b.example for another, and [unverified]bob|b.example for a mere claim.
func (p Person) Nick(home keys.Domain) string {
	nick := nicks.escape(string(p.Address.Name()))
	if !p.Verified || p.Address.Domain() != home {
		nick += at + nicks.escape(string(p.Address.Domain()))
	}
	if !p.Verified {
		nick = doubt + nick
	}
	return nicks.shorten(nick)
}

// User and Host return the two halves of the address, for display only.
func (p Person) User() string { return half(string(p.Address.Name()), maxUser) }

// Host is described at [Person.User].
func (p Person) Host() string { return half(string(p.Address.Domain()), maxHost) }

func half(text string, most int) string {
	text = nicks.escape(text)
	return cmp.Or(text[:min(len(text), most)], "unknown")
}

// Source returns nick!user@host.
func (p Person) Source(home keys.Domain) string {
	return p.Nick(home) + "!" + p.User() + "@" + p.Host()
}

// ParseNick reads a nick, or an address in its place, in any letter case. It does
// not check that the result is an address. It fails for a nick that was shortened,
// which can only be compared with those of known people.
func ParseNick(nick string, home keys.Domain) (_ Person, ok bool) {
	if nicks.shortened(nick) {
		return Person{}, false
	}
	nick, doubted := strings.CutPrefix(strings.ToLower(nick), doubt)
	if strings.Contains(nick, "@") {
		return Person{keys.Address(nick), !doubted}, true
	}
	name, domain, elsewhere := strings.Cut(nick, at)
	if !elsewhere {
		domain = string(home)
	}
	return Person{keys.Address(nicks.unescape(name) + "@" + nicks.unescape(domain)), !doubted}, true
}
