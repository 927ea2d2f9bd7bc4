package wire

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"example.org/ums/keys"
	"example.org/ums/target"
)

// The operations on targets that are open to colleagues or to anyone.
var (
	// Publish has the agent give out an invite to one of the account's targets,
	// under a name, to the audience in its policy and for as long as it is open.
	// It gives [Exists] if another account's target has the name.
	Publish = Op[Opening, Nothing]{"publish", quick}
	// Seek returns the invite that is published under a name. To a caller who is
	// not of its audience, it gives [NotFound], as for any other name.
	Seek = Op[OpenName, target.Invite]{"seek", quick}
	// OpenNames returns the next [MaxItems] names that are published here, after one or
	// after "". They are in the same order each time.
	OpenNames = Op[string, []string]{"open-names", quick}
)

// MaxOpenName bounds the name of an open target, in bytes.
const MaxOpenName = 100

// Opening is an invite's secrets, and the name to give them out under.
type Opening struct {
	Name   string      `cbor:"1,keyasint"`
	Target target.ID   `cbor:"2,keyasint"`
	Post   keys.Secret `cbor:"3,keyasint,omitzero"`
	Read   keys.Secret `cbor:"4,keyasint,omitzero"`
}

// OpenName names an open target at a domain. Names are compared as bytes, so
// user agents fold them first.
type OpenName struct {
	Name   string      `cbor:"1,keyasint"`
	Domain keys.Domain `cbor:"2,keyasint"`
}

// CheckOpenName refuses what cannot be the name of an open target.
func CheckOpenName(name string) error {
	if name == "" || len(name) > MaxOpenName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || strings.Contains(name, "@") {
		return Invalid.Errorf("the name of an open target is 1 to %d bytes of text, without @", MaxOpenName)
	}
	return nil
}
