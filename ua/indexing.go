package ua

import (
	"context"
	"fmt"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/ua/internal/index"
)

// Indexing is the phase in which a search reads new mail. It counts messages.
const Indexing Phase = "indexing"

// A running agent indexes once nothing has happened for idleAfter. One that is
// never idle still takes a step every busyStep.
const (
	idleAfter = 250 * time.Millisecond
	busyStep  = 2 * time.Second
	// indexPause follows a step that failed, as on a full disk.
	indexPause = time.Minute
)

// index returns the index, for one operation. Its changes wake nobody.
func (a *Agent) index() index.Index {
	cache := a.device.Cache
	return index.Index{
		View:   cache.View,
		Update: func(change func(*kv.Tx) error) error { return cache.Update(change, func() {}) },
		Mail:   (&mailSource{agent: a}).each, Now: a.self.Now, Warn: a.device.Warn, Progress: func(int, int) {},
	}
}

// keepIndexed indexes new mail, and clears deleted mail away, until ctx ends.
func (a *Agent) keepIndexed(ctx context.Context) {
	for !a.SendOnly() && a.awaitIdle(ctx) {
		changed := a.Changed()
		more, err := true, error(nil)
		for more && err == nil && !isClosed(changed) {
			more, err = a.indexSome(ctx)
		}
		var retry <-chan time.Time
		if err != nil && ctx.Err() == nil {
			a.device.Warn(fmt.Errorf("indexing: %w", err))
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
func (a *Agent) awaitIdle(ctx context.Context) bool {
	for due := time.After(busyStep); ctx.Err() == nil; {
		changed := a.Changed()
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
func (a *Agent) indexSome(ctx context.Context) (more bool, err error) {
	x := a.index()
	x.Mail = (&mailSource{agent: a, unasked: true}).each
	return x.Step(ctx)
}
