package depot

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// chunksPerLease is how many chunks are fetched between renewals of a lease.
const chunksPerLease = 256

// Fetch brings a large body whole into the store, in parallel from those of
// the sources that serve it best, and resumes an earlier try. The lease is the
// command that makes room for it and says who pays; it is renewed on the way.
func (d *Depot) Fetch(ctx context.Context, id tism.ID, lease store.Command[bool], sources []keys.Domain) error {
	done, err := d.fetches.take(ctx, id, 1)
	if err != nil {
		return err
	}
	defer done()
	for left := int(tism.MaxSize/tism.ChunkSize) + 1; ; {
		if whole, err := store.Do(d.config.Store, lease); err != nil || whole {
			return err
		}
		t, err := d.Transfer(id)
		if err != nil {
			return err
		}
		missing, err := d.Expect(t)
		if err != nil || len(missing) == 0 {
			return err
		}
		if len(missing) > left {
			return wire.Unavailable.Errorf("the body was deleted while it was being fetched")
		}
		turn := missing[:min(len(missing), chunksPerLease)]
		left = len(missing) - len(turn)
		err = wire.EachChunk(ctx, turn, func(ctx context.Context, index int) error {
			data, err := d.config.Peers.Chunk(ctx, peers.Want{TISM: id, Index: index, Hash: t.Envelope.Chunks[index], Sources: sources})
			if err != nil {
				return err
			}
			return d.put(t, index, data)
		})
		if err != nil {
			return err
		}
	}
}
