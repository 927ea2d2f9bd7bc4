package wire

import "example.org/ums/tism"

// Rewound tells a peer that the caller has been put back from a backup. The peer
// delivers again what the caller had signed for meanwhile.
var Rewound = Op[LostTime, Nothing]{"rewound", slow}

// LostTime runs from a backup to its restore, by the clock that dates the agent's receipts.
type LostTime struct {
	From tism.Time `cbor:"1,keyasint"`
	To   tism.Time `cbor:"2,keyasint"`
}

// Dump gives the operator the rows of the store, for a backup.
var Dump = Op[DumpRequest, DumpPiece]{"dump", slow}

// DumpRequest asks for a piece of a batch of rows.
type DumpRequest struct {
	// Session is random. A request for batch 1 begins it.
	Session [16]byte `cbor:"1,keyasint"`
	// Batch is the one last asked for, or the next. Zero ends the session.
	Batch  int `cbor:"2,keyasint,omitempty"`
	Offset int `cbor:"3,keyasint,omitempty"`
	// Body, if set, asks instead for the chunk of a large body whose number is Offset.
	Body tism.ID `cbor:"4,keyasint,omitzero"`
}

// DumpPiece is the part of a batch that starts at the offset.
type DumpPiece struct {
	Data []byte `cbor:"1,keyasint,omitempty"`
	// More is set unless the batch ends here.
	More bool `cbor:"2,keyasint,omitempty"`
	// Exact says that the batches up to this one make the store as it was at one moment.
	Exact bool `cbor:"3,keyasint,omitempty"`
	// Format is the version of the store.
	Format int `cbor:"4,keyasint,omitempty"`
	// Crated says that large bodies are not in the data directory, and must be asked for.
	Crated bool `cbor:"5,keyasint,omitempty"`
	// Size, with a chunk, is that of all the sealed body, or zero if there is none.
	Size int64 `cbor:"6,keyasint,omitempty"`
}
