// Package directory is one member's part in the shared directory: a hash table with
// Dynamo's quorums, whose records prove themselves.
//
// Make a [Node] with [New], tell it the members with [Node.SetMembers], and pass their
// requests to [Node.Serve]. Then [Node.Put] confirms a record once
// W of its N owners have it on disk, and [Node.Get] merges the answers of R or more.
//
// An owner's answer counts only if it carries a vote, and only equal votes add up. An
// owner votes on an arc once it has a seat there, which it takes after the other members
// have agreed on who the members are and given it what they have. So two quorums meet
// even while members come, go, restart, lose their disks and disagree.
//
// The node touches no socket, disk or clock but through its [Config], so package sim
// runs the same code. docs/ring.md has the rules and what they leave open.
package directory
