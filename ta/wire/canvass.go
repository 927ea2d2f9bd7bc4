package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
)

// Canvass says, of each home of one of the account's targets, whether it has the
// latest policy. Those that had not are offered it first.
var Canvass = Op[CanvassRequest, []Heeding]{"canvass", quick}

// MaxCorrespondents bounds the agents that are told when one target moves.
const MaxCorrespondents = 1000

// CanvassRequest names the target.
type CanvassRequest struct {
	Target target.ID `cbor:"1,keyasint"`
	// Members has the agents of those on its roster, up to [MaxCorrespondents]. Only
	// its homes know who reads it, and a move may be away from homes that are lost.
	Members []keys.Domain `cbor:"2,keyasint,omitempty"`
}

// Heeding is how one home stands to a policy.
type Heeding struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	// Trouble is absent if it has the policy, and [Denied] if it declines to be a home.
	Trouble *Error `cbor:"2,keyasint,omitempty"`
}
