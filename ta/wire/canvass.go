package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
)

// Canvass says, of each home of one of the account's targets, whether it has the
// latest policy. Those that had not are offered it first.
var Canvass = Op[target.ID, []Heeding]{"canvass", quick}

// Heeding is how one home stands to a policy.
type Heeding struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	// Trouble is absent if it has the policy, and [Denied] if it declines to be a home.
	Trouble *Error `cbor:"2,keyasint,omitempty"`
}
