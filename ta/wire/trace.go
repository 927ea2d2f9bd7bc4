package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// TraceMessage says what the agent knows of the message whose ID, as text, has a prefix.
var TraceMessage = Op[string, Trace]{"trace", slow}

// MaxTraced bounds each list in a [Trace], so that it fits a reply.
const MaxTraced = 250

// Way is how an entry came to an agent. The zero one is by reconciliation with another
// replica, or with a device after a restore.
type Way string

// The other ways.
const (
	FromDevice   Way = "device"
	FromPeer     Way = "peer"
	FromGateway  Way = "gateway"
	FromOperator Way = "import"
)

// Source says who brought an entry.
type Source struct {
	Way Way `cbor:"1,keyasint,omitempty"`
	// Peer is set with [FromPeer].
	Peer keys.Domain `cbor:"2,keyasint,omitempty"`
}

// Trace is what an agent knows of one message.
type Trace struct {
	ID   tism.ID `cbor:"1,keyasint"`
	Size int64   `cbor:"2,keyasint"`
	// Posts are those that users here have made of it, and Entries its places in lists here.
	Posts   []TracedPost  `cbor:"3,keyasint,omitempty"`
	Entries []TracedEntry `cbor:"4,keyasint,omitempty"`
	// More counts what is left out of those.
	More int `cbor:"5,keyasint,omitempty"`
}

// TracedPost is a post on its way from the agent, or settled.
type TracedPost struct {
	// Outcome has no memo, and its reason may have been cut short.
	Outcome `cbor:"1,keyasint"`
	// From is empty once the account has been removed.
	From   keys.Name `cbor:"2,keyasint,omitempty"`
	Device string    `cbor:"3,keyasint,omitempty"`
	// List is set on a mailing list's copy.
	List   keys.Address `cbor:"4,keyasint,omitempty"`
	Since  tism.Time    `cbor:"5,keyasint"`
	Target target.ID    `cbor:"6,keyasint"`
	// To has the homes of the target or, with Internet, the recipient's domain.
	To       []keys.Domain `cbor:"7,keyasint"`
	Internet bool          `cbor:"8,keyasint,omitempty"`
	// Signed has those of several homes that have signed for a post which is not yet delivered.
	Signed []keys.Domain `cbor:"9,keyasint,omitempty"`
	Tries  int           `cbor:"10,keyasint"`
	Tried  tism.Time     `cbor:"11,keyasint,omitempty"`
	Next   tism.Time     `cbor:"12,keyasint,omitempty"`
}

// TracedEntry is a post in a list at the agent.
type TracedEntry struct {
	Entry   target.EntryID `cbor:"1,keyasint"`
	Target  target.ID      `cbor:"2,keyasint"`
	Arrived tism.Time      `cbor:"3,keyasint"`
	Source  Source         `cbor:"4,keyasint"`
	// Owner is the account whose target it is, and Inbox says that it is their public one.
	Owner keys.Name `cbor:"5,keyasint,omitempty"`
	Inbox bool      `cbor:"6,keyasint,omitempty"`
	// Home is the target's. Cached says that this agent has only a copy for its readers.
	Home   keys.Domain `cbor:"7,keyasint"`
	Cached bool        `cbor:"8,keyasint,omitempty"`
}
