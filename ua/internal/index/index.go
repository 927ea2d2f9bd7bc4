package index

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"iter"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

const (
	// By message ID.
	waiting kv.Table[wait]   = "index waiting"
	records kv.Table[record] = "index records"

	// By the first batch of a segment. A directory has the first gram of each of
	// the segment's pages of lists.
	segments    kv.Table[segment] = "index segments"
	directories kv.Table[[]gram]  = "index directories"

	// By that, and a page number. Rolls have the ID in each slot.
	listPages kv.Table[[]byte] = "index lists"
	rollPages kv.Table[[]byte] = "index rolls"

	// One row, with the number of the latest batch.
	counters kv.Table[batchNumber] = "index counters"
)

// ErrExcerpt comes with a stand-in for a message whose body is not to be fetched
// yet. That is searched, but not indexed, so the message goes on waiting.
var ErrExcerpt = errors.New("its body stays at its poster's server until it is read")

// batchNumber counts commits of newly indexed messages. None is used twice.
type batchNumber uint32

func (n batchNumber) key() kv.Key { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

// Index works on the tables of one cache. It holds no state, and is safe for
// concurrent use if its functions are.
type Index struct {
	// View and Update run one transaction each.
	View, Update func(func(*kv.Tx) error) error
	// Mail yields each of a few messages, or why it cannot. It is never called
	// within a transaction. With [ErrExcerpt] it yields a stand-in.
	Mail func(context.Context, []tism.ID) iter.Seq2[*io.SectionReader, error]
	Now  func() tism.Time
	// Warn hears of what a search had to do without.
	Warn func(error)
	// Progress hears how many messages a search has indexed, of how many. Its last
	// call has the two equal.
	Progress func(done, total int)
}

func (x Index) peek(read func(*kv.Tx)) error {
	return x.View(func(tx *kv.Tx) error { read(tx); return nil })
}

func (x Index) apply(change func(*kv.Tx)) error {
	return x.Update(func(tx *kv.Tx) error { change(tx); return nil })
}
