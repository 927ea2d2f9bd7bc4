package wire

import (
	"time"

	"example.org/ums/keys"
)

// The operations by which agents form a tree. They name no agent, so a frame
// does not say where it began.
var (
	// Climb asks how deep an agent is, 1 for a root. The agent asks its own parent,
	// or the one that it is joining, so a climb that would close a loop comes back
	// to where it began, and is refused there.
	Climb = Op[ClimbRequest, int]{"climb", 10 * time.Second}
	// Graft is Climb, after which the agent takes the caller for a child.
	Graft = Op[Branch, int]{"graft", 10 * time.Second}
	// Carry passes frames along a branch, either way, and renews its lease. It
	// returns how many frames the agent has taken on that branch in all, and fails
	// with [NotFound] once the branch is gone.
	Carry = Op[Carriage, uint64]{"carry", 4 * time.Second}
)

// MaxDepth is the most agents from a root to a leaf, both counted.
const MaxDepth = 16

// Branch names one stay of a child at a parent. The child chooses it at random.
type Branch [16]byte

// ClimbRequest is for the branch that would be made.
type ClimbRequest struct {
	Branch Branch `cbor:"1,keyasint"`
	// Steps is how many agents have passed the request on.
	Steps uint8 `cbor:"2,keyasint,omitempty"`
}

// Carriage is a run of frames, perhaps of none.
type Carriage struct {
	Branch Branch `cbor:"1,keyasint"`
	// First is how many frames came before these.
	First  uint64   `cbor:"2,keyasint,omitempty"`
	Frames [][]byte `cbor:"3,keyasint,omitempty"`
	// Depth is the sender's, if that is the parent.
	Depth int `cbor:"4,keyasint,omitempty"`
}

// Position is an agent's place in the tree.
type Position struct {
	// Parent is empty for a root.
	Parent   keys.Domain   `cbor:"1,keyasint,omitempty"`
	Children []keys.Domain `cbor:"2,keyasint,omitempty"`
	// Passed has the parents that the agent would rather have, and why it has not.
	Passed []PassedParent `cbor:"3,keyasint,omitempty"`
}

// PassedParent is a parent that could not be joined.
type PassedParent struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	Reason string      `cbor:"2,keyasint"`
}
