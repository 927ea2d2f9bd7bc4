package search

import (
	"context"
	"fmt"
	"time"

	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/index"
)

// Indexing is the phase in which a search reads new mail. It counts messages.
const Indexing device.Phase = "indexing"

// A running agent indexes once nothing has happened for idleAfter. One that is
// never idle still takes a step every busyStep.
const (
	idleAfter = 250 * time.Millisecond
	busyStep  = 2 * time.Second
	// indexPause follows a step that failed, as on a full disk.
	indexPause = time.Minute
)

// Index returns the index, for one operation.
func Index(d *device.Device, why Purpose) index.Index {
	x := d.Index()
	x.Mail = (&mailSource{device: d, purpose: why}).each
	return x
}

// KeepIndexed indexes new mail, and clears deleted mail away, until ctx ends.
func KeepIndexed(ctx context.Context, d *device.Device) {
	for !d.Self.SendOnly() && awaitIdle(ctx, d) {
		changed := d.Changed()
		more, err := true, error(nil)
		for more && err == nil && !isClosed(changed) {
			more, err = indexSome(ctx, d)
		}
		var retry <-chan time.Time
		if err != nil && ctx.Err() == nil {
			d.Warn(fmt.Errorf("indexing: %w", err))
			changed, retry = nil, time.After(indexPause)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-retry:
		}
	}
}

// awaitIdle reports false if ctx ends first.
func awaitIdle(ctx context.Context, d *device.Device) bool {
	for due := time.After(busyStep); ctx.Err() == nil; {
		changed := d.Changed()
		select {
		case <-ctx.Done():
		case <-due:
			return true
		case <-time.After(idleAfter):
			if !isClosed(changed) {
				return true
			}
		}
	}
	return false
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// indexSome takes one short step, and reports whether there may be more to do.
func indexSome(ctx context.Context, d *device.Device) (more bool, err error) {
	return Index(d, idling).Step(ctx)
}
