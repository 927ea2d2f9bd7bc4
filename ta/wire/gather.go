package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Gather is [Upload] for a body that a device passes on: its agent fetches some
// of the chunks itself, from where [Get] would. The reply counts those that are
// still missing, and the device asks again until none is.
var Gather = Op[GatherRequest, int]{"gather", slow}

// GatherRequest names a body, and where to look for it as [GetRequest] does.
type GatherRequest struct {
	TISM   tism.TISM   `cbor:"1,keyasint"`
	Target target.ID   `cbor:"2,keyasint"`
	Home   keys.Domain `cbor:"3,keyasint"`
}
