package target

import (
	"slices"
	"strings"

	"example.org/ums/keys"
)

// MaxAliases is the most aliases that a message passes on its way to anyone.
const MaxAliases = 8

// Passage says by which aliases a post came. It is its poster's word.
type Passage struct {
	// Path has them in order, with single spaces between, so that it stays comparable.
	Path string `cbor:"1,keyasint,omitempty"`
	// Stage, counted from 1, is set in a post to a service of the last of them.
	Stage int `cbor:"2,keyasint,omitempty"`
}

// Aliases returns the path. One that is malformed or too long has none.
func (p Passage) Aliases() (all []keys.Address) {
	for _, text := range strings.SplitN(p.Path, " ", MaxAliases+1) {
		all = append(all, keys.Address(text))
	}
	if len(all) > MaxAliases || slices.ContainsFunc(all, func(a keys.Address) bool { return a.Check() != nil }) {
		return nil
	}
	return all
}

// First returns the alias that the message was sent to, if any.
func (p Passage) First() keys.Address { return append(p.Aliases(), "")[0] }

// Last returns the alias that led to this post, if any.
func (p Passage) Last() keys.Address {
	all := slices.Insert(p.Aliases(), 0, "")
	return all[len(all)-1]
}

// Through returns the passage that goes on through one more alias.
func (p Passage) Through(alias keys.Address) Passage {
	return Passage{Path: strings.TrimPrefix(p.Path+" "+string(alias), " ")}
}
