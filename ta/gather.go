package ta

import (
	"context"
	"errors"

	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/wire"
)

// chunksPerGather keeps one request short, so that the device can show progress.
const chunksPerGather = 32

// gather takes a copy of a body for an account, which pays for it as for an upload.
func (a *Agent) gather(ctx context.Context, from caller, request wire.GatherRequest) (int, error) {
	id, body := request.TISM.ID(), wire.UploadRequest{TISM: request.TISM}
	if _, err := reading.Target(a.store, from.device.Account, request.Target); err != nil {
		return 0, wire.NotFound.Errorf("you no longer read the target that this message is in")
	}
	missing, err := a.upload(ctx, from, body)
	if err != nil || len(missing) == 0 {
		return 0, err
	}
	err = wire.EachChunk(ctx, missing[:min(len(missing), chunksPerGather)], func(ctx context.Context, index int) error {
		data, err := a.get(ctx, from, wire.GetRequest{TISM: id, Index: index, Target: request.Target, Home: request.Home})
		if err == nil {
			_, err = a.put(ctx, from, wire.Chunk{TISM: id, Index: index, Data: data})
		} else if wire.Final(err) && !errors.Is(err, wire.NotFound) {
			// What the body's holder says must not pass for this agent's word on the device.
			err = wire.Unavailable.Wrap(err)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	missing, err = a.upload(ctx, from, body)
	return len(missing), err
}
