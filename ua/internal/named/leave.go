package named

import (
	"context"
	"errors"
	"fmt"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// Leave gives up someone else's target, and returns how many messages the user keeps.
func Leave(ctx context.Context, d *device.Device, name string) (kept int, _ error) {
	t, err := device.ViewFull(d, func(s device.Tx) (replica.Held, error) { return Find(s, name) })
	if err != nil {
		return 0, err
	}
	if t.Owns() {
		return 0, fmt.Errorf("you own %q, so you cannot leave it; close, destroy or transfer it", t.Title.Name)
	}
	if err := fetchFiledAway(ctx, d, t); err != nil {
		return 0, err
	}
	chain, err := device.Peek(d, func(s device.Tx) []replica.Held { return s.Chain(t) })
	for _, link := range chain {
		if err == nil && !link.Owns() {
			err = unfollow(ctx, d, link)
		}
	}
	if err == nil {
		err = d.Apply(func(s device.Tx) {
			rosterOf(s).Resign(t)
			kept = s.Quit(t)
		})
		d.Away.Reappear()
	}
	return kept, err
}

func unfollow(ctx context.Context, d *device.Device, t replica.Held) error {
	// Should leaving go no further, the next sync follows the target again.
	if err := d.Apply(func(s device.Tx) { s.Ungrant(t.ID) }); err != nil {
		return err
	}
	if _, err := wire.Unfollow.Call(ctx, d.Home, t.ID); !errors.Is(err, wire.NotFound) {
		return err
	}
	return nil
}

// Destroy deletes one of the user's targets, and keeps what Leave would.
func Destroy(ctx context.Context, d *device.Device, name string) (kept int, _ error) {
	t, err := device.ViewFull(d, func(s device.Tx) (replica.Held, error) { return FindOwned(s, name, "destroying") })
	if err != nil {
		return 0, err
	}
	if err := fetchFiledAway(ctx, d, t); err != nil {
		return 0, err
	}
	err = d.Apply(func(s device.Tx) { kept = s.DestroyTarget(t) })
	return kept, err
}

func fetchFiledAway(ctx context.Context, d *device.Device, t replica.Held) error {
	filed, err := device.Peek(d, func(s device.Tx) []shelf.Message { return s.FiledAway(t) })
	for _, m := range filed {
		sealed, err := reading.Sealed(d, m.ID)
		if err == nil {
			err = d.Download(ctx, m.ID, sealed.TISM)
		}
		if err != nil {
			return fmt.Errorf("keeping %.10s, which you have moved out of %q: %w; try again, or `ums rm` it first", m.ID, t.Title.Name, err)
		}
	}
	return err
}
