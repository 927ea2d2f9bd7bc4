package device

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/uplink"
)

// flushing is one pass over the outbox.
type flushing struct {
	*Device
	// lookedUp has the recipients that have just been looked for.
	lookedUp outbox.Findings
	fresh    outbox.Fresh
	// uploads is the lock on those, if the pass holds it throughout. Otherwise a
	// large message is passed over while another process is uploading.
	uploads *flock.Flock
	// handed is set once the agent has taken any delivery.
	handed    bool
	recording <-chan error
	stalls    outbox.Stalls
	// relayed is set once those to anonymous recipients have been tried.
	relayed bool
}

// Flush hands the target agent whatever this device has for it. What the agent
// cannot take yet stays in the outbox, with the reason.
func (d *Device) Flush(ctx context.Context) error {
	doomed, err := Peek(d, Tx.Doomed)
	if len(doomed) > 0 {
		err = d.CatchUp(ctx)
	}
	if err != nil {
		return err
	}
	if err := (&flushing{Device: d}).run(ctx); err != nil {
		return err
	}
	return d.Publish(ctx)
}

func (d *Device) uploadLock() *flock.Flock { return flock.New(filepath.Join(d.config.Dir, uploadLock)) }

func (f *flushing) end() {
	if f.uploads != nil {
		f.uploads.Close()
	}
}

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
	lost, err := Peek(f.Device, func(s Tx) (lost []outbox.Delivery) {
		for each := range s.Wayless() {
			if !each.Recipient().Anonymous() {
				lost = append(lost, each)
			}
		}
		return lost
	})
	if err != nil || len(lost) == 0 {
		return false, err
	}
	// Another device may have pinned one of them, who must then not get internet mail.
	if err := f.CatchUp(ctx); err != nil {
		return false, err
	}
	sought := map[outbox.Recipient]bool{}
	for _, each := range lost {
		if f.lookedUp[each.Recipient()].Err == nil {
			sought[each.Recipient()] = true
		}
	}
	found := f.LookUpAll(ctx, slices.Collect(maps.Keys(sought)))
	for _, finding := range found {
		if errors.Is(finding.Err, uplink.ErrOffline) || wire.IsDisabled(finding.Err) || ctx.Err() != nil {
			return false, finding.Err
		}
	}
	for r, finding := range f.lookedUp {
		if finding.Err != nil {
			found[r] = finding
		}
	}
	f.lookedUp = found
	decided := f.decideAll(ctx, lost, found)
	return true, f.Apply(func(s Tx) {
		for _, each := range lost {
			s.LookedUp(each.Ref, decided[each.Ref])
		}
	})
}

// hand does the chores, and then submits each delivery that has its entry or needs none.
func (f *flushing) hand(ctx context.Context) error {
	f.stalls = outbox.Stalls{}
	err := f.DoChores(ctx)
	if err != nil && !CutOff(err) {
		// Mail waits behind the chores, for their reason and no longer than it would for its own.
		return errors.Join(err, f.Apply(func(s Tx) { s.HoldAllBack(wire.Unavailable.Wrap(err)) }))
	}
	for load := (outbox.Load{}); err == nil; {
		if load, err = Peek(f.Device, func(s Tx) outbox.Load { return s.NextLoad(load, f.fresh) }); len(load.Posts) == 0 {
			break
		}
		if err == nil {
			err = f.submit(ctx, load)
		}
	}
	if err := cmp.Or(f.recorded(), err); err != nil {
		return err
	}
	return f.relay(ctx)
}

// submit fails only if the agent cannot be talked to. Its refusal of a load is
// recorded with the deliveries at fault, and holds up no others but for [outbox.Stalls].
func (f *flushing) submit(ctx context.Context, load outbox.Load) error {
	var submitted wire.Submitted
	err := f.stalls.Before(load)
	if err == nil {
		submitted, err = wire.Submit.Call(ctx, f.Home, load.Posts)
	}
	if large := load.Large(); large != nil && errors.Is(err, wire.NeedBody) {
		if f.uploads == nil {
			lock := f.uploadLock()
			if free, err := lock.TryLock(); !free {
				return err
			}
			defer lock.Close()
		}
		if err = f.upload(ctx, large); err == nil {
			submitted, err = wire.Submit.Call(ctx, f.Home, load.Posts)
		}
	}
	if err == nil {
		return f.record(load, submitted)
	}
	if CutOff(err) {
		return err
	}
	if left, right, ok := load.Halve(); ok {
		if err := f.submit(ctx, left); err != nil {
			return err
		}
		return f.submit(ctx, right)
	}
	if !slices.ContainsFunc(load.Deliveries, outbox.Delivery.Shown) && load.Deliveries[0].Own {
		f.Warn(fmt.Errorf("%.10s is on this device only: %w", load.Deliveries[0].Message, err))
	}
	f.stalls.Note(load, err, f.Self.Now())
	return f.Apply(func(s Tx) {
		for _, each := range load.Deliveries {
			s.HoldBack(each.Ref, err)
		}
	})
}

// record is confirmed in a transaction of its own. If a fresh load is to follow, the agent
// need not wait for that.
func (f *flushing) record(load outbox.Load, submitted wire.Submitted) error {
	confirm := func(s Tx) error { return f.confirmed(s, load, submitted) }
	if err := f.recorded(); err != nil {
		return err
	}
	if f.fresh.Empty() {
		return f.Update(confirm)
	}
	done := make(chan error, 1)
	f.recording = done
	go func() { done <- f.Update(confirm) }()
	return nil
}

// recorded waits for the recording that is under way, if any.
func (f *flushing) recorded() (err error) {
	if f.recording != nil {
		err, f.recording = <-f.recording, nil
	}
	return err
}

// confirmed records that the agent has taken a load.
func (f *flushing) confirmed(s Tx, load outbox.Load, submitted wire.Submitted) error {
	if f.handed = true; len(submitted.Nodes) > 0 {
		s.LearnEndpoints(submitted.Nodes)
		f.Home.Learn(s.Progress().Endpoints)
	}
	return s.Submitted(load, submitted)
}
