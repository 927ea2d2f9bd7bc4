package bodies

import (
	"context"
	"crypto/rand"

	"example.org/ums/tism"
)

// Tag tells one upload of a body from every other. A body that was stored on a single
// machine has the zero Tag.
type Tag [8]byte

// Crate names one upload of a body to [Crates]. No name is used again once it has been
// given up, so a deletion does no harm however late it comes.
type Crate struct {
	Body tism.ID
	Tag  Tag
}

// NewCrate returns a fresh name for a body.
func NewCrate(id tism.ID) Crate {
	crate := Crate{Body: id}
	rand.Read(crate.Tag[:])
	return crate
}

// Crates keeps bodies on several machines. A failure says nothing of what is there,
// unless it is a [tism.ErrChunk].
type Crates interface {
	// Put returns once a sealed chunk is durable.
	Put(ctx context.Context, crate Crate, index int, data []byte) error
	// Replace is Put, and then deletes what was there before.
	Replace(ctx context.Context, crate Crate, index int, data []byte) error
	// Chunk returns a chunk that fits its hash. It gives [tism.ErrChunk] if the
	// machines answer, and none has one. Frail says that one was met which has not.
	Chunk(ctx context.Context, crate Crate, envelope tism.Envelope, index int) (data []byte, frail bool, err error)
	// Remove deletes all that there is of a crate, if anything.
	Remove(ctx context.Context, crate Crate) error
}
