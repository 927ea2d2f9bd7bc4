package ua

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/outbox"
)

// flushing is one pass over the outbox.
type flushing struct {
	*Agent
	// lookedUp has the recipients that the caller has just failed to find.
	lookedUp map[outbox.Recipient]error
	// uploader is set if the caller holds the lock on uploads. Otherwise a
	// large message is passed over while another process is uploading.
	uploader bool
	// handed is set once the agent has taken any delivery.
	handed bool
}

// Flush hands the target agent whatever this device has for it. What the agent
// cannot take yet stays in the outbox, with the reason.
func (a *Agent) Flush(ctx context.Context) error { return (&flushing{Agent: a}).run(ctx) }

func (a *Agent) uploadLock() *flock.Flock { return flock.New(filepath.Join(a.dir, uploadLock)) }

func (f *flushing) run(ctx context.Context) error {
	// What is ready does not wait for a look-up that may be slow.
	if err := f.hand(ctx); err != nil {
		return err
	}
	if sought, err := f.findWays(ctx); err != nil || !sought {
		return err
	}
	return f.hand(ctx)
}

// findWays looks again for the recipients of deliveries that have no entry yet,
// and reports whether there were any.
func (f *flushing) findWays(ctx context.Context) (bool, error) {
	lost, err := peek(f.Agent, func(s session) (lost []outbox.Delivery) {
		for d := range s.Unsent() {
			if d.Entry == nil {
				lost = append(lost, d)
			}
		}
		return lost
	})
	if err != nil || len(lost) == 0 {
		return false, err
	}
	sought := map[outbox.Recipient]bool{}
	for _, d := range lost {
		if f.lookedUp[d.Recipient()] == nil {
			sought[d.Recipient()] = true
		}
	}
	failures := f.lookUpAll(ctx, slices.Collect(maps.Keys(sought)))
	for _, err := range failures {
		if errors.Is(err, ErrOffline) || ctx.Err() != nil {
			return false, err
		}
	}
	maps.Copy(failures, f.lookedUp)
	return true, f.apply(func(s session) {
		for _, d := range lost {
			s.LookedUp(d.Ref, failures[d.Recipient()])
		}
	})
}

// hand does the chores, and then submits each delivery that has its entry.
func (f *flushing) hand(ctx context.Context) error {
	err := f.doChores(ctx)
	if err != nil && !cutOff(err) {
		// Mail waits behind the chores, for their reason and no longer than it would for its own.
		return errors.Join(err, f.apply(func(s session) { s.HoldAllBack(wire.Unavailable.Wrap(err)) }))
	}
	for load := (outbox.Load{}); err == nil; {
		if load, err = peek(f.Agent, func(s session) outbox.Load { return s.NextLoad(load) }); len(load.Posts) == 0 {
			break
		}
		if err == nil {
			err = f.submit(ctx, load)
		}
	}
	return err
}

// submit fails only if the agent cannot be talked to. Its refusal of a load is
// recorded with the deliveries at fault, and does not hold up any others.
func (f *flushing) submit(ctx context.Context, load outbox.Load) error {
	submitted, err := wire.Submit.Call(ctx, f.home, load.Posts)
	if large := load.Large(); large != nil && errors.Is(err, wire.NeedBody) {
		if !f.uploader {
			lock := f.uploadLock()
			if free, err := lock.TryLock(); !free {
				return err
			}
			defer lock.Close()
		}
		if err = f.upload(ctx, large); err == nil {
			submitted, err = wire.Submit.Call(ctx, f.home, load.Posts)
		}
	}
	if err == nil {
		f.handed = true
		return f.update(func(s session) error { return s.Submitted(load, submitted) })
	}
	if cutOff(err) {
		return err
	}
	if left, right, ok := load.Halve(); ok {
		if err := f.submit(ctx, left); err != nil {
			return err
		}
		return f.submit(ctx, right)
	}
	if !slices.ContainsFunc(load.Deliveries, outbox.Delivery.Shown) && load.Deliveries[0].Own {
		f.warn(fmt.Errorf("%.10s is on this device only: %w", load.Deliveries[0].Message, err))
	}
	return f.apply(func(s session) {
		for _, d := range load.Deliveries {
			s.HoldBack(d.Ref, err)
		}
	})
}
