package keys

import (
	"crypto/rand"
	"strings"
	"unicode"

	"example.org/ums/internal/codec"
)

// Password is an app password. It is always generated, with 120 random bits, so
// no slow hash is needed to make a key of it.
type Password string

// NewPassword returns a fresh password, in groups that are easy to type.
func NewPassword() Password {
	var random [15]byte
	rand.Read(random[:])
	return Password(grouped(codec.Text(random[:])))
}

// Secret returns what the password unlocks with. Letter case, dashes and spaces
// make no difference, since people retype passwords on phones.
func (p Password) Secret() Secret {
	bare := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Dash, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, string(p))
	return Secret(Sum("app password", []byte(bare)))
}

// String keeps the password out of logs and error messages.
func (Password) String() string { return "(password)" }
