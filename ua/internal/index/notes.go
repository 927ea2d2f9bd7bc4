// Package index finds messages by their text, and keeps their outlines.
package index

import (
	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

// waiting has the messages that are yet to be indexed, and removed those that
// are yet to be cleared away.
const (
	waiting kv.Table[kv.Mark] = "index waiting"
	removed kv.Table[kv.Mark] = "index removed"
)

// Add notes a new message, to be indexed later.
func Add(tx *kv.Tx, id tism.ID) { waiting.Put(tx, id[:], kv.Mark{}) }

// Remove notes that a message is gone.
func Remove(tx *kv.Tx, id tism.ID) {
	waiting.Delete(tx, id[:])
	removed.Put(tx, id[:], kv.Mark{})
}
