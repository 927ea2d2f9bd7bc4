package courier

import (
	"cmp"
	"context"
	"maps"

	"example.org/ums/ta/store/outbound"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const (
	// bodiesAtOnce is how many bodies go to one domain at a time.
	bodiesAtOnce = 4
	// maxAside bounds the items of one domain that wait in memory for a body.
	maxAside = 256
)

// upload sets an item aside until its body has been sent, and then delivers it.
// It reports false if the item must wait in the queue instead.
func (r *round) upload(ctx context.Context, item target.Item) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if item.TISM == nil || !item.TISM.Large() || len(r.aside) >= maxAside {
		return false
	}
	id := item.Entry.Pointer.TISM
	if _, sending := r.uploads[id]; !sending {
		r.courier.work.Go(func() { r.send(ctx, id) })
	}
	r.uploads[id] = append(r.uploads[id], item)
	r.aside[item.Entry.ID()] = true
	return true
}

// setAside returns the entries that an upload will deliver.
func (r *round) setAside() map[target.EntryID]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.aside)
}

// send takes the items of one body in turn, so that it crosses only once.
func (r *round) send(ctx context.Context, id tism.ID) {
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	for item, ok := r.nextFor(id); ok; item, ok = r.nextFor(id) {
		attempts := []tables.Attempt{{Entry: item.Entry.ID(), Home: r.to.Domain}}
		if attempts[0].Refusal = r.sendBody(ctx, item); attempts[0].Refusal == nil {
			attempts = r.deliver(ctx, []target.Item{item})
		}
		if err := r.conclude(ctx, attempts); err != nil && ctx.Err() == nil {
			r.courier.Log.Error("cannot record a delivery", "domain", r.to, "error", err)
		}
		r.mu.Lock()
		delete(r.aside, item.Entry.ID())
		r.mu.Unlock()
		r.wake()
	}
}

func (r *round) nextFor(id tism.ID) (target.Item, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	waiting := r.uploads[id]
	if len(waiting) == 0 {
		delete(r.uploads, id)
		return target.Item{}, false
	}
	r.uploads[id] = waiting[1:]
	return waiting[0], true
}

func (r *round) sendBody(ctx context.Context, item target.Item) error {
	conn, err := r.connect(ctx)
	if err != nil {
		return err
	}
	err = wire.SendBody(ctx, conn, wire.UploadRequest{TISM: *item.TISM, Entry: &item.Entry}, r.wanted(item), func(int) {})
	return cmp.Or(err, r.stillWanted(item))
}

// chunks reads the large body of a queued item.
func (r *round) chunks(item target.Item) tism.ChunkSource {
	return func(index int) ([]byte, error) {
		id := item.Entry.Pointer.TISM
		data, err := r.courier.Store.Chunk(id, item.TISM.Envelope, index)
		if err == nil {
			return data, nil
		}
		if r.stillWanted(item) == nil {
			r.courier.Log.Error("cannot read a queued body", "message", id, "error", err)
		}
		return nil, wire.Unavailable.Errorf("%s cannot read its copy of the body", r.courier.Domain)
	}
}

// wanted is chunks for as long as the item is not cancelled.
func (r *round) wanted(item target.Item) tism.ChunkSource {
	return func(index int) ([]byte, error) {
		data, err := r.chunks(item)(index)
		return data, cmp.Or(r.stillWanted(item), err)
	}
}

// stillWanted returns an error if an item was cancelled while it was set aside.
func (r *round) stillWanted(item target.Item) error {
	queued, err := outbound.IsQueued(r.courier.Store, item.Entry.ID())
	if err == nil && !queued {
		return wire.Cancelled.Errorf("cancelled")
	}
	return err
}
