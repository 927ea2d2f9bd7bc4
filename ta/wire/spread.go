package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
)

// The operations by which the replicas of a target keep in step.
var (
	// Meet tells a neighbour how up to [MaxVisits] targets stand here, and has a
	// welcome for each. Whichever side lacks something then asks for it.
	Meet = Op[[]Visit, []Welcome]{"meet", quick}
	// Push hands a carrier what has just arrived at a home.
	Push = Op[[]Fresh, Nothing]{"push", quick}
	// Appoint asks a linked peer to cache up to [MaxVisits] targets for ten minutes,
	// and to answer look-ups in the place of the caller, which is their home.
	Appoint = Op[[]target.Charter, Nothing]{"appoint", quick}
)

const (
	// MaxVisits is as many as leave room for a charter in each.
	MaxVisits = 64
	// MaxIntroduced bounds each list of agents in a welcome.
	MaxIntroduced = 8
)

// Digest identifies the entries of a list.
type Digest struct {
	Count uint64    `cbor:"1,keyasint"`
	Hash  keys.Hash `cbor:"2,keyasint"`
}

// Visit is how a target stands at the caller.
type Visit struct {
	Target target.ID `cbor:"1,keyasint"`
	// Grant is a carrier's right to the list.
	Grant *target.Grant `cbor:"2,keyasint,omitempty"`
	// Policy is the hash of the caller's policy.
	Policy keys.Hash `cbor:"3,keyasint"`
	// Charter comes once the other side has shown that it lacks it.
	Charter *target.Charter `cbor:"4,keyasint,omitempty"`
	// List is absent if the caller keeps none.
	List *Digest `cbor:"5,keyasint,omitempty"`
	// Subscribe asks a home to push what arrives.
	Subscribe bool `cbor:"6,keyasint,omitempty"`
	// LookUps counts those by the caller's readers since its last visit, and
	// RoundTrip is how many microseconds one takes that must ask this home.
	LookUps   uint16 `cbor:"7,keyasint,omitempty"`
	RoundTrip uint32 `cbor:"8,keyasint,omitempty"`
	// Near comes with RoundTrip.
	Near Near `cbor:"9,keyasint,omitzero"`
}

// Near is that peer of a home's to which a carrier's round trip is shortest.
type Near struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	// RoundTrip is in microseconds.
	RoundTrip uint32 `cbor:"2,keyasint"`
}

// Welcome is an error, or else how a target stands at the agent visited.
type Welcome struct {
	Error *Error `cbor:"1,keyasint,omitempty"`
	// Charter comes if the policies differ.
	Charter *target.Charter `cbor:"2,keyasint,omitempty"`
	// List is absent if the agent keeps none.
	List *Digest `cbor:"3,keyasint,omitempty"`
	// Carriers, from a home, are agents with which to exchange entries.
	Carriers []keys.Domain `cbor:"4,keyasint,omitempty"`
	// Copies, from a home, are agents that it has asked to hold a copy.
	Copies []keys.Domain `cbor:"5,keyasint,omitempty"`
	// Asked says that the caller is one of those, and will be kept current.
	Asked bool `cbor:"6,keyasint,omitempty"`
	// Peers, from a home, could stand in for it. StandIn does, for the caller.
	Peers   []keys.Domain `cbor:"7,keyasint,omitempty"`
	StandIn keys.Domain   `cbor:"8,keyasint,omitempty"`
	// Current, from a stand-in, says that its home keeps it in step.
	Current bool `cbor:"9,keyasint,omitempty"`
}

// Fresh is what has just arrived in one target.
type Fresh struct {
	Target target.ID     `cbor:"1,keyasint"`
	Items  []target.Item `cbor:"2,keyasint,omitempty"`
	// Named are entries that the agent told should have by another way: from its
	// own user, or from another home. It asks for those that do not come.
	Named []target.EntryID `cbor:"3,keyasint,omitempty"`
}
