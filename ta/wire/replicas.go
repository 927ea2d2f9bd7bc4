package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The operations on all the replicas of a target.
var (
	// Proclaim hands over a policy that the target's owner key has signed. A
	// device's agent passes it to the homes of that policy and of the one before,
	// and goes on doing so until each has it. The reply names those that have it,
	// or a later one, on disk by now.
	Proclaim = Op[ProclaimRequest, []keys.Domain]{"proclaim", quick}
	// Survey describes the replicas of a target that the account may list.
	Survey = Op[target.ID, []Replica]{"survey", quick}
	// Unfollow takes someone else's target out of what the account syncs.
	Unfollow = Op[target.ID, Cursor]{"unfollow", quick}
)

// ProclaimRequest carries a charter.
type ProclaimRequest struct {
	Charter target.Charter `cbor:"1,keyasint"`
	// Lineage and Left come from agents only. Left says that the sender, a former
	// home, has handed over.
	Lineage Lineage `cbor:"2,keyasint,omitzero"`
	Left    bool    `cbor:"3,keyasint,omitempty"`
	// Hearsay says that the sender does not keep the target, whatever the policy
	// says, and so asks nobody to be a home at its cost.
	Hearsay bool `cbor:"4,keyasint,omitempty"`
}

// Replica is one agent's copy of a list, as the asking agent finds it.
type Replica struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	// Home is set for the home and the mirrors.
	Home    bool `cbor:"2,keyasint,omitempty"`
	Entries int  `cbor:"3,keyasint"`
	// Behind counts the entries that another replica has and this one lacks.
	Behind int `cbor:"4,keyasint,omitempty"`
	// Heard is when it last answered. Trouble is set if it did not just now.
	Heard   tism.Time `cbor:"5,keyasint,omitempty"`
	Trouble *Error    `cbor:"6,keyasint,omitempty"`
}
