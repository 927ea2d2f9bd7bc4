package device

import (
	"context"
	"errors"
	"fmt"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Chunks returns the source of a message's large body. The first chunk, which
// has the header of mail, is fetched alone. Any other brings the whole body into
// the device's files, unless the device is hosted.
func (d *Device) Chunks(ctx context.Context, id tism.ID, t *tism.TISM) tism.ChunkSource {
	return func(index int) ([]byte, error) {
		if d.hosted() || index == 0 && len(t.Chunks) > 1 {
			if !d.Bodies.Has(id) {
				return d.fetchChunk(ctx, id, t, index)
			}
		} else if err := d.Download(ctx, id, t); err != nil {
			return nil, err
		}
		data, err := d.Bodies.Chunk(id, t.Envelope, index)
		switch {
		case errors.Is(err, tism.ErrChunk):
			err = errors.Join(fmt.Errorf("this device's copy was damaged; try again, to fetch another: %w", err), d.Bodies.Remove(id))
		case err != nil && d.hosted():
			return d.fetchChunk(ctx, id, t, index) // It has just been handed over.
		}
		return data, errors.Join(err, ctx.Err())
	}
}

// ChunksOf is Chunks for a post that is not in the cache. It keeps nothing.
func (d *Device) ChunksOf(ctx context.Context, post target.Item) tism.ChunkSource {
	return func(index int) ([]byte, error) {
		p := post.Entry.Pointer
		return wire.Get.Call(ctx, d.Home, wire.GetRequest{TISM: p.TISM, Target: post.Entry.Target, Home: p.Home, Index: index, Hash: post.TISM.Chunks[index]})
	}
}

func (d *Device) fetchChunk(ctx context.Context, id tism.ID, t *tism.TISM, index int) ([]byte, error) {
	if index < 0 || index >= len(t.Chunks) {
		return nil, fmt.Errorf("%w: there is no number %d", tism.ErrChunk, index)
	}
	var data []byte
	err := d.fromSources(id, func(request wire.GetRequest) (err error) {
		request.Index, request.Hash = index, t.Chunks[index]
		data, err = wire.Get.Call(ctx, d.Home, request)
		return err
	})
	return data, err
}

// fromSources tries each place that may have a body, until one does.
func (d *Device) fromSources(id tism.ID, try func(wire.GetRequest) error) error {
	sources, err := Peek(d, func(s Tx) (all []wire.GetRequest) {
		for _, l := range s.Listings(id) {
			all = append(all, wire.GetRequest{TISM: id, Target: l.Target, Home: l.Home})
		}
		return all
	})
	if err != nil {
		return err
	}
	err = wire.NotFound.Errorf("the body of %.10s is no longer on this device", id)
	for _, source := range sources {
		if err = try(source); err == nil {
			return nil
		}
	}
	return fmt.Errorf("fetching the body: %w", err)
}

// Fetch is Download on a device that keeps large bodies.
func (d *Device) Fetch(ctx context.Context, id tism.ID, t *tism.TISM) error {
	if d.hosted() {
		return nil
	}
	return d.Download(ctx, id, t)
}

// Download fetches a large body into the device's files, unless it is there.
func (d *Device) Download(ctx context.Context, id tism.ID, t *tism.TISM) error {
	if !t.Large() || d.Bodies.Has(id) {
		return nil
	}
	partial, err := d.Bodies.Resume(id, t.Envelope)
	if err != nil {
		return err
	}
	err = d.fromSources(id, func(request wire.GetRequest) error {
		missing := partial.Missing()
		meter := d.newMeter(Downloading, t.Size, len(missing))
		defer meter.end()
		return wire.EachChunk(ctx, missing, func(ctx context.Context, index int) error {
			request := request
			request.Index, request.Hash = index, t.Chunks[index]
			data, err := wire.Get.Call(ctx, d.Home, request)
			if err == nil {
				err = partial.Put(index, data)
				meter.add(tism.ChunkSize)
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	return partial.Finish()
}
