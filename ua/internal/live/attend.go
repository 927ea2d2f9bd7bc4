package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

// unseen has one row, which is set while the user wants to be shown nowhere.
const unseen state.Table[bool] = "unseen"

var everywhere = state.Row("all")

// Shown reports whether the user lets others see that they are online.
func Shown(tx device.Tx) bool {
	hidden, _ := unseen.Get(tx.State, everywhere)
	return !hidden
}

// Show decides that, for all of the user's devices.
func Show(tx device.Tx, shown bool) { unseen.Set(tx.State, everywhere, !shown) }

// HasPresence reports whether the readers of a target are shown who is online.
func HasPresence(t replica.Held) bool { return t.Title.Kind == target.Room || t.Descriptor.Unstored }

// rooms returns the targets in which the user is to be shown: not those that they have parted.
func rooms(tx device.Tx) []replica.Held {
	if !Shown(tx) {
		return nil
	}
	return slices.DeleteFunc(tx.Named(), func(t replica.Held) bool {
		choice := tx.Joining(t.Title.Name)
		return !t.Reads() || !HasPresence(t) || !choice.Joined && choice.Parted != 0
	})
}

// Attend holds a lease in each of the user's rooms and live targets until ctx
// ends, and then gives them up. It calls tried after each try at renewing them.
// Presence is a courtesy, so it reports no failure.
func Attend(ctx context.Context, d *device.Device, tried func()) {
	held := map[target.ID]seat{}
	for ticks := time.Tick(renewEvery); ctx.Err() == nil; {
		changed := d.Away.Changed()
		if wanted, err := device.Peek(d, rooms); err == nil {
			held = renew(ctx, d, held, wanted)
		}
		tried()
		select {
		case <-ctx.Done():
		case <-ticks:
		case <-changed:
		}
	}
	ctx, cancel := parting(ctx)
	defer cancel()
	renew(ctx, d, held, nil)
}

// renew moves from the seats that are held to those wanted, and returns these.
func renew(ctx context.Context, d *device.Device, held map[target.ID]seat, wanted []replica.Held) map[target.ID]seat {
	const homesAtOnce = 16
	kept, byHome := map[target.ID]seat{}, map[keys.Domain][]seat{}
	for _, t := range wanted {
		if _, ok := held[t.ID]; !ok {
			held[t.ID] = newSeat(t)
		}
		kept[t.ID] = held[t.ID]
	}
	for _, s := range held {
		byHome[s.in.Home] = append(byHome[s.in.Home], s)
	}
	// A home that does not answer holds up only its own targets, and only once.
	var homes errgroup.Group
	homes.SetLimit(homesAtOnce)
	for _, seats := range byHome {
		homes.Go(func() error {
			for _, s := range seats {
				_, stays := kept[s.in.ID]
				if err := s.show(ctx, d, stays); err != nil && !wire.Final(err) && !errors.Is(err, wire.Full) {
					return err
				}
			}
			return nil
		})
	}
	_ = homes.Wait() // The next round tries again.
	return kept
}

// show renews the seat's lease, or ends it.
func (s seat) show(ctx context.Context, d *device.Device, shown bool) (err error) {
	var purpose wire.Attendance
	if shown {
		if purpose.Lease, err = s.in.SealLease(d.Self.Speaker, d.Away.Text(), d.Self.Now()); err != nil {
			return err
		}
	}
	return s.attend(ctx, d, purpose)
}
