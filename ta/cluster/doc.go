// Package cluster makes several machines one target agent.
//
// Each runs a [Node]. One node at a time leads, for a [Term], and only then does it run
// the agent, whose commits go through the log before they take effect. The others apply
// that log to their own copies, and any of them may lead next. JetStream does all the
// consensus: who leads is only who has appended the latest claim.
//
// The packages below it, each with one job:
//
//	mesh     the NATS cluster, embedded or not, and calls between nodes
//	member   the secret link, and what it leaves in a data directory
//	chain    the log, and the lease in it
//	view     files to items of the log and back, and snapshots
//	roster   who belongs, who is present, and what follows from that
//	crates   large bodies in object stores
//	front    the server that clients dial, on every node
//	conduit  connections to gateways, carried to the leader
//	tie      a line between two nodes that loses nothing, for those two
//	salvage  a backup from one stopped node
package cluster
