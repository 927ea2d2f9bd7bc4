package wire

import (
	"slices"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The operations of a guest: a key that the agent need not know.
var (
	// Standing tells a device why it was refused.
	Standing = Op[Nothing, Nothing]{"standing", quick}
	// Hello introduces another target agent, which may then log in as a peer.
	Hello = Op[HelloRequest, Greeting]{"hello", quick}
	// Join enrols the caller's key by a join link.
	Join = Op[JoinRequest, Enrolment]{"join", quick}
	// Recover enrols the caller's key by the account's root key.
	Recover = Op[RecoverRequest, Enrolment]{"recover", quick}
)

// The operations on an account's devices.
var (
	// Ticket prepares a join link for a further device.
	Ticket = Op[TicketRequest, Nothing]{"ticket", quick}
	// Devices describes the account.
	Devices = Op[Nothing, Account]{"devices", quick}
	// Revoke cuts a device off for good.
	Revoke = Op[keys.Public, Nothing]{"revoke", quick}
)

// HelloRequest names the domain whose key the caller claims to hold.
type HelloRequest struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	// Nodes is as in a [Greeting].
	Nodes []string `cbor:"2,keyasint,omitempty"`
}

// Greeting answers a hello.
type Greeting struct {
	// Nodes are the endpoints of the agent's, if it is a cluster.
	Nodes []string `cbor:"1,keyasint,omitempty"`
}

// JoinRequest redeems a join link.
type JoinRequest struct {
	Token  Token  `cbor:"1,keyasint"`
	Device string `cbor:"2,keyasint"`
	// Founding is set by an account's first device.
	Founding *Founding `cbor:"3,keyasint,omitempty"`
	// Moves go with the founding of an account that comes without its old agent. The root
	// key has signed the last.
	Moves target.Moves `cbor:"4,keyasint,omitempty"`
}

// Founding is what an account starts with.
type Founding struct {
	Card target.Card `cbor:"1,keyasint"`
	// Inbox is the target on the card.
	Inbox target.Charter `cbor:"2,keyasint"`
	// State is the state log, which is written to even when the quota is full.
	State target.Charter `cbor:"3,keyasint"`
	// Own holds the messages that the user files, such as copies of those sent.
	Own target.Charter `cbor:"4,keyasint"`
}

// RecoverRequest shows the root key's consent to a new device.
type RecoverRequest struct {
	Name   keys.Name `cbor:"1,keyasint"`
	Device string    `cbor:"2,keyasint"`
	// Signature is the root's on a [RecoveryStatement], labelled "recovery".
	Signature keys.Signature `cbor:"3,keyasint"`
}

// RecoveryStatement is what a root key signs to enrol a device at one agent.
func RecoveryStatement(agent, device keys.Public, name keys.Name) []byte {
	return slices.Concat(agent[:], device[:], []byte(name))
}

// Enrolment welcomes a device.
type Enrolment struct {
	Certificate keys.Certificate `cbor:"1,keyasint"`
	// Device is the name that it was given, which is unique in the account.
	Device string `cbor:"2,keyasint"`
	// Parcel is what the ticket's maker left for it.
	Parcel []byte `cbor:"3,keyasint,omitempty"`
	// Moves are those of the account so far.
	Moves target.Moves `cbor:"4,keyasint,omitempty"`
}

// TicketRequest leaves a sealed parcel for whoever shows a token.
type TicketRequest struct {
	TokenHash keys.Hash `cbor:"1,keyasint"`
	Parcel    []byte    `cbor:"2,keyasint"`
	SendOnly  bool      `cbor:"3,keyasint,omitempty"`
}

// Device is one enrolled connection key.
type Device struct {
	Key  keys.Public `cbor:"1,keyasint"`
	Name string      `cbor:"2,keyasint"`
	// SendOnly devices post, and list nothing.
	SendOnly bool      `cbor:"3,keyasint,omitempty"`
	Enrolled tism.Time `cbor:"4,keyasint"`
	Revoked  tism.Time `cbor:"5,keyasint,omitempty"`
	// Outdated devices are shut out until they have the account's new keys.
	Outdated bool `cbor:"6,keyasint,omitempty"`
}

// Account is what an agent knows of a user.
type Account struct {
	Name    keys.Name `cbor:"1,keyasint"`
	Quota   int64     `cbor:"2,keyasint"`
	Used    int64     `cbor:"3,keyasint"`
	Devices []Device  `cbor:"4,keyasint,omitempty"`
	// Hosted says that the agent keeps the account's secrets, in a [Vault].
	Hosted bool `cbor:"5,keyasint,omitempty"`
	// Moved is its address, if it has left. Arriving says that it is moving here.
	Moved    keys.Address `cbor:"6,keyasint,omitempty"`
	Arriving bool         `cbor:"7,keyasint,omitempty"`
	// Disabled is since when it is. Removing says that it is on its way out.
	Disabled tism.Time `cbor:"8,keyasint,omitempty"`
	Removing bool      `cbor:"9,keyasint,omitempty"`
}
