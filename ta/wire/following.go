package wire

import (
	"example.org/ums/keys"
	"example.org/ums/ta/wire/record"
)

// Departures is where the directory has, under each address that an account has left, the
// notice by which it last did. The notice is its own proof, whoever has signed the record.
const Departures record.Space = "departure"

// PassOn has the agent make a request of another, for its gateway, which brings mail to
// those who have moved there. It returns the other's reply as that came.
var PassOn = Op[PeerRequest, []byte]{"pass-on", slow}

// PeerRequest is a request of [MovesOf], [Card], [Upload], [Put] or [Deliver].
type PeerRequest struct {
	To      keys.Domain `cbor:"1,keyasint"`
	Op      string      `cbor:"2,keyasint"`
	Request []byte      `cbor:"3,keyasint"`
}
