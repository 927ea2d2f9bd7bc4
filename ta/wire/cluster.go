package wire

import "example.org/ums/keys"

// The operator's operations on a cluster. The node that is asked answers them itself.
var (
	// ClusterStatus lists the nodes, as the one that is asked sees them.
	ClusterStatus = Op[Nothing, []NodeStatus]{"cluster.status", quick}
	// DismissNode has the node with a name begin to leave.
	DismissNode = Op[string, Nothing]{"cluster.dismiss", quick}
)

// NodeRole is what a node is doing.
type NodeRole string

// The roles.
const (
	Leader   NodeRole = "leader"   // it runs the agent
	Follower NodeRole = "follower" // it has the data, and applies the log
	Filling  NodeRole = "filling"  // it lacks the data, and copies them from a follower
	Standby  NodeRole = "waiting"  // it is starting, or founds the cluster and waits for JetStream
	Away     NodeRole = "away"     // it has not been heard of late
)

// NodeStatus is what is known of a node.
type NodeStatus struct {
	Name string   `cbor:"1,keyasint"`
	Role NodeRole `cbor:"2,keyasint"`
	// Position is the last record of the log that it has applied, and Hash is that record's.
	Position  uint64    `cbor:"3,keyasint,omitempty"`
	Hash      keys.Hash `cbor:"4,keyasint"`
	Endpoints []string  `cbor:"5,keyasint,omitempty"`
	// Version is that of its program, and Format that of the store which this writes.
	Version string `cbor:"6,keyasint,omitempty"`
	Format  int    `cbor:"7,keyasint,omitempty"`
	Trouble string `cbor:"8,keyasint,omitempty"`
	Leaving bool   `cbor:"9,keyasint,omitempty"`
	// Self marks the node that was asked.
	Self bool `cbor:"10,keyasint,omitempty"`
}
