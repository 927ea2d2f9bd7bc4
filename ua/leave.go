package ua

import (
	"context"
	"errors"
	"fmt"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/reading"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
)

// Leave takes someone else's target, and its messages, from all of the user's
// devices. Those that the user has moved to another folder become their own, and
// it returns how many those are. An invite leads back in.
func (a *Agent) Leave(ctx context.Context, name string) (kept int, _ error) {
	t, err := viewFull(a, func(s session) (replica.Held, error) { return s.findTarget(name) })
	if err != nil {
		return 0, err
	}
	if t.Owns() {
		return 0, fmt.Errorf("you own %q, so you cannot leave it; close, destroy or transfer it", t.Title.Name)
	}
	if err := a.fetchFiledAway(ctx, t); err != nil {
		return 0, err
	}
	chain, err := peek(a, func(s session) []replica.Held { return s.Chain(t) })
	for _, link := range chain {
		if err == nil && !link.Owns() {
			err = a.unfollow(ctx, link)
		}
	}
	if err == nil {
		err = a.apply(func(s session) {
			s.roster().Resign(t)
			kept = s.Quit(t)
		})
	}
	return kept, err
}

func (a *Agent) unfollow(ctx context.Context, t replica.Held) error {
	// Should leaving go no further, the next sync follows the target again.
	if err := a.apply(func(s session) { s.Ungrant(t.ID) }); err != nil {
		return err
	}
	if _, err := wire.Unfollow.Call(ctx, a.device.Home, t.ID); !errors.Is(err, wire.NotFound) {
		return err
	}
	return nil
}

// DestroyTarget deletes one of the user's targets, with all its messages, from
// every replica and member, and frees its name. It keeps what Leave would.
func (a *Agent) DestroyTarget(ctx context.Context, name string) (kept int, _ error) {
	t, err := viewFull(a, func(s session) (replica.Held, error) { return s.findOwned(name, "destroying") })
	if err != nil {
		return 0, err
	}
	if err := a.fetchFiledAway(ctx, t); err != nil {
		return 0, err
	}
	err = a.apply(func(s session) { kept = s.DestroyTarget(t) })
	return kept, err
}

func (a *Agent) fetchFiledAway(ctx context.Context, t replica.Held) error {
	filed, err := peek(a, func(s session) []shelf.Message { return s.FiledAway(t) })
	for _, m := range filed {
		sealed, err := reading.Sealed(a.device, m.ID)
		if err == nil {
			err = a.device.Download(ctx, m.ID, sealed.TISM)
		}
		if err != nil {
			return fmt.Errorf("keeping %.10s, which you have moved out of %q: %w; try again, or `ums rm` it first", m.ID, t.Title.Name, err)
		}
	}
	return err
}
