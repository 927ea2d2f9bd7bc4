// Package target defines the append-only list to which messages are posted.
//
// A target is named by the hash of its immutable [Descriptor], and run by a
// [Policy] that its owner can replace. Its list holds [Entry] values, each of
// which points at a TISM or removes earlier entries. Replicas check all of this
// with public keys alone, and [Admit] is the rule for what they take in.
//
// People hold a target's [Secrets]; an [Invite] passes some of them on.
// [Unlock] joins secrets and descriptor in an [Access], which makes and opens
// entries. Nothing here opens a file or a connection.
package target
