// Package store is a target agent's memory: one bbolt file, and a directory of
// large bodies. In a cluster those are in [Config.Crates]. This package opens, writes,
// checks and mends them.
//
// Every change is a [Command], which is plain data, given to [Do]. One writer
// commits it together with whatever queued during the last commit, and Do
// returns only once that is on disk. A command's effect depends on nothing but
// the store, its own fields and the conditions of its batch, and a command that
// fails changes nothing. Signatures are the caller's to check, beforehand. A body is
// synced before any record says that it is here.
//
// Below this package, [tables] has the records and the rules that keep them consistent,
// each package named for a book has the tables of one subject, and [audit] verifies them all.
// Above it are the commands, with the look-ups that go with them:
//
//   - users: accounts, their devices, keys, addresses and passwords
//   - erasure: the removal of an account
//   - moves: accounts that move to or from another agent
//   - intake: the ways by which a post first comes in
//   - outbound: the queue of posts for other agents and for the internet
//   - reading: follows, feeds and lists
//   - keeping: a target's policies, and this agent's part in it
//   - copies: entries and bodies from other replicas, and the cache
//   - public: open targets and their announcements
//   - mailing: mailing lists
//   - peering: peers, and the members of the tree
//   - records: the directory
//   - reports: what the operator watches
package store
