package wire

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The operations that move large bodies.
var (
	// Upload takes or renews a lease on room for a body, and returns the
	// chunks that are missing. With none missing, the body is on disk.
	Upload = Op[UploadRequest, []int]{"upload", slow}
	// Put sends one chunk of a leased body.
	Put = Op[Chunk, Nothing]{"put", slow}
	// Get fetches one chunk.
	Get = Op[GetRequest, []byte]{"get", slow}
)

// UploadRequest announces a body.
type UploadRequest struct {
	TISM tism.TISM `cbor:"1,keyasint"`
	// Entry, from a peer, shows which target's owner is to pay.
	Entry *target.Entry `cbor:"2,keyasint,omitempty"`
}

// Chunk is one sealed chunk.
type Chunk struct {
	TISM  tism.ID `cbor:"1,keyasint"`
	Index int     `cbor:"2,keyasint"`
	Data  []byte  `cbor:"3,keyasint"`
}

// GetRequest names a chunk.
type GetRequest struct {
	TISM  tism.ID `cbor:"1,keyasint"`
	Index int     `cbor:"2,keyasint"`
	// Target and Home, from a device, are where its agent can look for a body
	// that it lacks: the target of an entry, and the home that the entry names.
	Target target.ID   `cbor:"3,keyasint,omitzero"`
	Home   keys.Domain `cbor:"4,keyasint,omitempty"`
	// Hash, from a device, is the chunk's. It lets an agent that lacks the TISM
	// pass over a source that sends other bytes.
	Hash keys.Hash `cbor:"5,keyasint,omitzero"`
}

const (
	// chunksInFlight keeps a link busy and leaves room for other traffic.
	chunksInFlight = 8
	// chunksPerLease is how many chunks are sent between renewals of a lease.
	chunksPerLease = 256
)

// EachChunk calls move for each index, a few at a time, until one fails.
func EachChunk(ctx context.Context, indexes []int, move func(ctx context.Context, index int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(chunksInFlight)
	for _, index := range indexes {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error { return move(groupCtx, index) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// SendBody uploads whatever the other side lacks of a body, so a second call
// resumes the first. It tells lacking how many chunks that is, at the start.
func SendBody(ctx context.Context, to Caller, request UploadRequest, source tism.ChunkSource, lacking func(chunks int)) error {
	id := request.TISM.ID()
	// Each turn must leave less to send, so no server can ask for more than one body.
	for first, left := true, len(request.TISM.Chunks); ; first = false {
		missing, err := Upload.Call(ctx, to, request)
		if err != nil || len(missing) == 0 {
			return err
		}
		if slices.Min(missing) < 0 || slices.Max(missing) >= len(request.TISM.Chunks) {
			return Unavailable.Errorf("the server asks for a chunk that the message does not have")
		}
		if len(missing) > left {
			return Unavailable.Errorf("the server does not keep the chunks that it is sent")
		}
		if first {
			lacking(len(missing))
		}
		turn := missing[:min(len(missing), chunksPerLease)]
		left = len(missing) - len(turn)
		err = EachChunk(ctx, turn, func(ctx context.Context, index int) error {
			data, err := source(index)
			if err == nil {
				_, err = Put.Call(ctx, to, Chunk{TISM: id, Index: index, Data: data})
			}
			return err
		})
		if err != nil {
			return err
		}
	}
}
