package wire

import (
	"time"

	"example.org/ums/target"
	"example.org/ums/tism"
)

// The operations by which an agent replaces what its disk has damaged. All that they
// carry is named by its hash, so it does not matter who brings it.
var (
	// Mend is [Check], after mending all that can be.
	Mend = Op[Nothing, Findings]{"mend", 24 * time.Hour}
	// Spare asks another agent for a TISM, which like its chunks goes to whoever names it.
	Spare = Op[tism.ID, tism.TISM]{"spare", quick}
	// Supply answers a [Loss] in a feed.
	Supply = Op[Replacement, Nothing]{"supply", quick}
)

// Loss is what an agent has damaged, and asks devices for. With an entry, it is that
// entry of the target; with chunks, those of the TISM's body; and otherwise the TISM.
type Loss struct {
	TISM   tism.ID        `cbor:"1,keyasint,omitzero"`
	Chunks []int          `cbor:"2,keyasint,omitempty"`
	Entry  target.EntryID `cbor:"3,keyasint,omitzero"`
	Target target.ID      `cbor:"4,keyasint,omitzero"`
}

// Replacement has one field set.
type Replacement struct {
	TISM  *tism.TISM    `cbor:"1,keyasint,omitempty"`
	Chunk *Chunk        `cbor:"2,keyasint,omitempty"`
	Entry *target.Entry `cbor:"3,keyasint,omitempty"`
}

// MaxFindings bounds the faults, and the mendings, that [Findings] describe.
const MaxFindings = 100

// NoteMended counts a fault that was put right.
func (f *Findings) NoteMended(what string) {
	if f.Mends++; f.Mends <= MaxFindings {
		f.Mended = append(f.Mended, what)
	}
}
