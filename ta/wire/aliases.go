package wire

import (
	"example.org/ums/keys"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/ta/wire/record"
)

// The operations on aliases.
var (
	// FindAlias returns the present version of an alias, or [NotFound]. A device's agent asks
	// that of the alias's domain or, if that is out of reach, the directory.
	FindAlias = Op[AliasQuery, FoundAlias]{"alias-find", quick}
	// SetAlias makes, re-points or removes one of the account's aliases.
	SetAlias = Op[AliasOrder, HeldAlias]{"alias-set", quick}
	// Aliases returns a page of the account's, after an address. The operator gets everyone's.
	Aliases = Op[keys.Address, []HeldAlias]{"alias-ls", quick}
	// DropAlias takes an alias from its owner, and frees its name.
	DropAlias = Op[keys.Address, Nothing]{"alias-rm", quick}
)

// MaxAliases is how many an account may have, with those that it has removed lately.
const MaxAliases = 100

// AliasQuery asks for an alias.
type AliasQuery struct {
	Address keys.Address `cbor:"1,keyasint"`
	// Listed asks only the directory, when the domain's agent has just been out of reach.
	Listed bool `cbor:"2,keyasint,omitempty"`
	// Moves is set by an agent that the owner has left, and counts the moves that it knows
	// of. The question is passed on only after a further one, so it cannot go round.
	Moves int `cbor:"3,keyasint,omitempty"`
}

// FoundAlias is for the caller to verify, with [alias.Read].
type FoundAlias struct {
	Record record.Leased `cbor:"1,keyasint"`
	// Issuers are the keys of the alias's domain. Only a device is given them.
	Issuers []keys.Public `cbor:"2,keyasint,omitempty"`
}

// AliasOrder is a new version of an alias.
type AliasOrder struct {
	Pointing alias.Pointing `cbor:"1,keyasint"`
	// Deed is needed for a name at an agent that the account has left.
	Deed *alias.Deed `cbor:"2,keyasint,omitempty"`
}

// HeldAlias is an alias as an agent has it.
type HeldAlias struct {
	Alias   alias.Alias `cbor:"1,keyasint"`
	Account keys.Name   `cbor:"2,keyasint"`
	// Refusal, in the reply to SetAlias, is what a sender of internet mail would be told.
	Refusal *Error `cbor:"3,keyasint,omitempty"`
	// Unlisted, likewise, says that the directory has yet to confirm this version.
	Unlisted bool `cbor:"4,keyasint,omitempty"`
}
