package watch

import (
	"context"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/state"
)

const (
	// cursors has one row: how far this device has read the server's log for each watch.
	cursors kv.Table[map[shelf.WatchID]wire.BulletinCursor] = "watch-cursors"
	// shared has how far any device has, so that one that is new, or was long away,
	// neither reads that again nor takes its loss for a gap.
	shared state.Table[wire.BulletinCursor] = "watch-read" // watch
	// shareEvery keeps a busy tree from filling the state log.
	shareEvery = 24 * time.Hour
)

var only = kv.Key{0}

// endOfLog returns where a new watch can start reading. Without a quick answer that
// is the start, which is slower and gives the same alerts.
func endOfLog(ctx context.Context, d *device.Device) wire.BulletinCursor {
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	page, _ := wire.Bulletins.Call(ctx, d.Home, wire.BulletinRequest{Latest: true})
	return page.Next
}

// reader is a watch on announcements, and its place in the log.
type reader struct {
	saved
	// at is this device's place, and agreed the one that all know of.
	at, agreed wire.BulletinCursor
}

func readers(s device.Tx) (all []reader) {
	read, _ := cursors.Get(s.DB, only)
	for _, w := range load(s) {
		if w.Reach != Private {
			agreed, _ := shared.Get(s.State, state.Row(w.id))
			all = append(all, reader{w, max(agreed, read[w.id]), agreed})
		}
	}
	return all
}

// advance moves some watches to a cursor, and forgets those that have been removed.
func advance(s device.Tx, some []reader, to wire.BulletinCursor) {
	read := map[shelf.WatchID]wire.BulletinCursor{}
	for _, r := range readers(s) {
		if read[r.id] = r.at; slices.ContainsFunc(some, func(moved reader) bool { return moved.id == r.id }) {
			read[r.id] = max(r.at, to)
		}
	}
	cursors.Put(s.DB, only, read)
}

// unshared returns the watches whose places the other devices should be told.
func unshared(s device.Tx) []reader {
	return slices.DeleteFunc(readers(s), func(r reader) bool {
		last, _ := shared.Field(s.State, state.Row(r.id))
		return r.at == r.agreed || s.Now.Sub(last.Clock).Abs() < shareEvery
	})
}

func share(ctx context.Context, d *device.Device) error {
	if due, err := device.Peek(d, unshared); err != nil || len(due) == 0 {
		return err
	}
	err := d.Apply(func(s device.Tx) {
		for _, r := range unshared(s) {
			shared.Set(s.State, state.Row(r.id), r.at)
		}
	})
	if err != nil {
		return err
	}
	return d.DoChores(ctx)
}
