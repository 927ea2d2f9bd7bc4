package ta

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/depot"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

func (a *Agent) upload(_ context.Context, from caller, request wire.UploadRequest) ([]int, error) {
	if err := request.TISM.Check(); err != nil {
		return nil, wire.Invalid.Wrap(err)
	}
	if whole, err := a.lease(from, request); err != nil || whole {
		return nil, err
	}
	t, err := a.depot.Transfer(request.TISM.ID())
	if err != nil {
		return nil, err
	}
	return a.depot.Expect(t)
}

func (a *Agent) lease(from caller, request wire.UploadRequest) (bool, error) {
	if from.role != peer {
		return store.Do(a.store, intake.Lease{Account: from.device.Account, TISM: &request.TISM})
	}
	if request.Entry == nil {
		return false, wire.Denied.Errorf("a peer's upload must show its entry")
	}
	item := target.Item{Entry: *request.Entry, TISM: &request.TISM}
	if err := a.gate.verify(item); err != nil {
		return false, err
	}
	return store.Do(a.store, intake.LeaseFor{Item: item})
}

func (a *Agent) put(_ context.Context, _ caller, chunk wire.Chunk) (wire.Nothing, error) {
	return wire.Nothing{}, a.depot.Put(chunk)
}

func (a *Agent) get(ctx context.Context, from caller, request wire.GetRequest) ([]byte, error) {
	if err := a.depot.Pace(ctx, from.key); err != nil {
		return nil, err
	}
	t, err := a.depot.Transfer(request.TISM)
	if err == nil {
		var data []byte
		if data, err = a.readChunk(t, request.Index); err == nil {
			if request.Index == 0 {
				a.usedBody(from, t.ID)
			}
			return data, nil
		}
	}
	if from.role != peer && errors.Is(err, wire.Unavailable) {
		// The copy here is damaged. If no other is to be had, that is what to say.
		if data, elsewhere := a.fetchChunk(ctx, from, request, t); elsewhere == nil {
			return data, nil
		}
	}
	if from.role == peer || !errors.Is(err, wire.NotFound) {
		return nil, err
	}
	return a.fetchChunk(ctx, from, request, t)
}

func (a *Agent) readChunk(t *depot.Transfer, index int) ([]byte, error) {
	if index < 0 || index >= len(t.Envelope.Chunks) {
		return nil, wire.Invalid.Errorf("this message has no chunk %d", index)
	}
	data, err := a.store.Chunk(t.ID, t.Envelope, index)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, tism.ErrChunk) {
		return nil, wire.NotFound.Errorf("%s does not have this message's body", a.config.Domain)
	}
	return data, err
}

// fetchChunk gets a reader a chunk from elsewhere. The transfer is nil if this
// agent lacks even the TISM, and so cannot cache the chunk.
func (a *Agent) fetchChunk(ctx context.Context, from caller, request wire.GetRequest, t *depot.Transfer) ([]byte, error) {
	followed, err := reading.Target(a.store, from.device.Account, request.Target)
	if err != nil {
		return nil, err
	}
	policy := followed.Charter.Policy
	sources := slices.Concat(followed.Sources(), []keys.Domain{request.Home}, a.spread.Holders(request.Target))
	want := peers.Want{TISM: request.TISM, Index: request.Index, Hash: request.Hash, Hearsay: true, Sources: sources}
	if t == nil {
		return a.peers.Chunk(ctx, want)
	}
	want.Hash, want.Hearsay = t.Envelope.Chunks[request.Index], false
	data, err := a.peers.Chunk(ctx, want)
	if err == nil && replication.OnEntry(policy.Strategy, t.Envelope.Strategy, eventFor(followed, replication.BodyRequested)).Has(replication.KeepBody) {
		a.depot.Cache(tables.AccountTenant(from.device.Account), t, request.Index, data)
	}
	return data, err
}
