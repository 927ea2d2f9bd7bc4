// Package records has the store's commands for the directory. They join a [recordbook.Book]
// to the disk's headroom, and [AwaitTurn] repeats one whose record has to wait for room.
package records
