package aliases

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/uplink"
)

// outdated reports whether the user's keys or agent have changed since a version was made.
func outdated(d *device.Device, a alias.Alias) bool {
	return a.Owner.Generation < d.Self.Generation() || a.Rank().Moves < len(d.Self.Moves)
}

// Tend signs again those of the user's aliases that a move, or new keys for the account or
// for a target, has outdated, and all that a restore may have. It asks the agent nothing unless
// there is one.
func Tend(ctx context.Context, d *device.Device) error {
	var owed bool
	due, err := device.Peek(d, func(s device.Tx) (due []keys.Address) {
		all := copied(s)
		owed = s.Progress().AliasesOwed
		for _, address := range slices.Sorted(maps.Keys(all)) {
			p, _ := planOf(d, all[address])
			if _, changed := p.refreshed(s); owed || !all[address].Removed() && (changed || outdated(d, all[address])) {
				due = append(due, address)
			}
		}
		return due
	})
	if err != nil || len(due) == 0 {
		return err
	}
	h, err := gather(ctx, d)
	for i := 0; i < len(due) && err == nil; i++ {
		_, err = h.mend(ctx, due[i])
	}
	if err == nil && owed {
		err = repaid(ctx, d)
	}
	if !device.CutOff(err) {
		d.Warn(err)
		return nil
	}
	return err
}

// repaid records it if the agent has no alias in an older version than the devices.
func repaid(ctx context.Context, d *device.Device) error {
	h, err := gather(ctx, d)
	if err != nil {
		return err
	}
	for address, held := range h.held {
		if kept, ok := h.copied[address]; ok && held.Rank().Before(kept.Rank()) {
			return nil
		}
	}
	return d.Apply(func(s device.Tx) { s.Advance(func(p *replica.Progress) { p.AliasesOwed = false }) })
}

// mend brings the agent's version of an alias and the devices' copy up to date, and returns
// it, or one that leads nowhere. It warns of what can be tried again.
func (h holdings) mend(ctx context.Context, address keys.Address) (alias.Alias, error) {
	d := h.d
	a, ok, err := h.latest(ctx, address)
	if err != nil || !ok {
		return a, err
	}
	p, readable := planOf(d, a)
	changed, err := device.Peek(d, func(s device.Tx) (changed bool) { p, changed = p.refreshed(s); return changed && readable })
	if err != nil {
		return a, err
	}
	held, there := h.held[address]
	if behind := there && held.Rank().Before(a.Rank()); !behind && (a.Removed() || !changed && !outdated(d, a)) {
		if h.copied[address].Signature != a.Signature {
			err = keep(d, a)
		}
		return a, err
	}
	direction := a.Direction
	if changed {
		direction, err = p.direct(ctx, d, address)
	}
	if err == nil {
		next, failure := sign(ctx, d, direction, a)
		if err = failure; err == nil {
			return next.Alias, nil
		}
	}
	if errors.Is(err, uplink.ErrOffline) || ctx.Err() != nil {
		return a, err
	}
	d.Warn(fmt.Errorf("the alias %s is not up to date yet: %w", address, err))
	return a, nil
}
