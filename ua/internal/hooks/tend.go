package hooks

import (
	"cmp"
	"context"
	"fmt"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
)

// Tend has the server keep the hooks that are in the state log and no others, each
// with the key of its target's latest link. It asks nothing for a user who has
// never had one.
//
// Every device logs a change before it tells the server, and catches up between
// asking the server and correcting it. None therefore undoes another's change.
func Tend(ctx context.Context, d *device.Device) error {
	used, err := device.Peek(d, func(tx device.Tx) bool {
		for range records.All(tx.State) {
			return true
		}
		return false
	})
	if err != nil || !used {
		return err
	}
	kept, err := wire.Hooks.Call(ctx, d.Home, wire.Nothing{})
	if err != nil {
		return err
	}
	if due, err := changes(d, kept); err != nil || len(due) == 0 {
		return err
	}
	if err := d.DoChores(ctx); err != nil {
		return err
	}
	if err := d.CatchUp(ctx); err != nil {
		return err
	}
	due, first := changes(d, kept)
	for _, change := range due {
		if _, err := wire.SetHook.Call(ctx, d.Home, change); err != nil {
			first = cmp.Or(first, fmt.Errorf("telling the server of a hook: %w", err))
		}
	}
	return first
}

// changes returns what the server has to be told, removals first.
func changes(d *device.Device, kept []wire.Hook) (due []wire.HookChange, _ error) {
	wanted, err := device.Peek(d, standing)
	if err != nil {
		return nil, err
	}
	leads := map[keys.Hash]target.ID{}
	for _, h := range kept {
		if leads[h.ID] = h.Target; wanted[h.ID].Label == "" {
			due = append(due, wire.HookChange{Hook: wire.Hook{ID: h.ID}})
		}
	}
	for id, l := range wanted {
		if leads[id] == l.head.ID {
			continue
		}
		hook, err := l.seal(id, l.head.Access)
		if err != nil {
			return nil, err
		}
		due = append(due, wire.HookChange{Hook: hook, Was: leads[id]})
	}
	return due, nil
}
