package device

import (
	"context"
	"errors"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/uplink"
)

// gather has the agent fetch a large body from where it was posted, so that
// passing it on costs this device's link nothing. It reports whether there is
// any such place.
func (d *Device) gather(ctx context.Context, t *tism.TISM) (elsewhere bool, _ error) {
	sources, err := Peek(d, func(s Tx) (all []wire.GatherRequest) {
		for _, l := range s.Listings(t.ID()) {
			if in, ok := s.Held(l.Target); ok && (!in.Owns() || l.Home != d.Self.Domain()) {
				all = append(all, wire.GatherRequest{TISM: *t, Target: l.Target, Home: l.Home})
			}
		}
		return all
	})
	for _, source := range sources {
		if err = d.gatherFrom(ctx, source); err == nil || errors.Is(err, uplink.ErrOffline) || ctx.Err() != nil {
			break
		}
	}
	return len(sources) > 0, err
}

func (d *Device) gatherFrom(ctx context.Context, source wire.GatherRequest) error {
	left := len(source.TISM.Chunks)
	progress := d.newMeter(Copying, source.TISM.Size, left)
	defer progress.end()
	for left > 0 {
		missing, err := wire.Gather.Call(ctx, d.Home, source)
		if err != nil {
			return err
		}
		if missing >= left {
			return wire.Unavailable.Errorf("the server does not keep the chunks that it fetches")
		}
		progress.add(int64(left-missing) * tism.ChunkSize)
		left = missing
	}
	return nil
}
