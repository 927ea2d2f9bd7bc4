package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
)

// The operations that replace an account's keys with a later generation.
var (
	// Prepare makes the next generation's state log, so that it can be filled
	// before anything depends on it.
	Prepare = Op[Founding, Nothing]{"prepare", quick}
	// Renew takes the next generation's card and first targets in one commit.
	// It does nothing for the generation that the account has.
	Renew = Op[Renewal, Nothing]{"renew", quick}
	// Rekey, which a guest asks, gives a device of the account the present
	// certificate, and lets it in again once it has the keys of that.
	Rekey = Op[RekeyRequest, keys.Certificate]{"rekey", quick}
)

// Salt gives the enrolled devices of a closed target's owner one value, from which
// they derive its successor. They agree on that, and a revoked device cannot.
var Salt = Op[target.ID, keys.Hash]{"salt", quick}

// MaxGeneration bounds how often an account's keys are replaced.
const MaxGeneration keys.Generation = 1000

// Renewal needs no signature of its own: the root key has signed the identity on
// its card, and that the rest of the card.
type Renewal struct {
	Founding Founding `cbor:"1,keyasint"`
	// Closing has the closed charters of the first targets that are replaced.
	Closing []target.Charter `cbor:"2,keyasint"`
	// Copied is how far the old state log has been copied to the new. If the old
	// has more, the answer is [Unavailable]. It is absent when a device that has
	// the new keys already repeats a renewal that the agent has lost.
	Copied *Cursor `cbor:"3,keyasint,omitempty"`
}

// RekeyRequest shows the root key's consent to a device's having the new keys.
type RekeyRequest struct {
	Name keys.Name `cbor:"1,keyasint"`
	// Signature is the root's on a [RecoveryStatement], labelled "rekey".
	Signature keys.Signature `cbor:"2,keyasint"`
	// Holds is the generation that the device has on its disk and uses.
	Holds keys.Generation `cbor:"3,keyasint,omitempty"`
}
