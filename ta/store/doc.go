// Package store is a target agent's memory: one bbolt file, and a directory of
// large bodies. In a cluster those are in [Config.Crates].
//
// Every change is a [Command], which is plain data, given to [Do]. One writer
// commits it together with whatever queued during the last commit, and Do
// returns only once that is on disk. A command's effect depends on nothing but
// the store, its own fields and the conditions of its batch, and a command that
// fails changes nothing. Signatures are the caller's to check, beforehand.
//
// What always holds, and what [Store.Check] verifies:
//
//   - A target's list is exactly its entries, and each has one event.
//   - A TISM, or its large body, is kept while an entry, a posting or a lease
//     holds it, and no longer.
//   - A payer's usage is the sum of what it holds, each TISM counted once.
//   - A mark is kept while its entry has its box, and no longer.
//   - A body is synced before any record says that it is here.
package store
