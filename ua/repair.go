package ua

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// repair follows a sync that found the agent's history changed, as it is when
// the server has been put back from a backup. The device gives back what the
// agent has lost, takes what it has missed, and deletes nothing.
func (a *Agent) repair(ctx context.Context) error {
	if progress, err := peek(a, session.Progress); err != nil || !progress.Repair {
		return err
	}
	a.warn(fmt.Errorf("the server of %s has lost some of its history; giving back what this device has", a.self.Domain()))
	if !a.SendOnly() {
		if err := a.repairAccount(ctx); err != nil {
			return fmt.Errorf("repairing the account: %w", err)
		}
	}
	return a.record(func(s session) {
		s.ResendQueued()
		s.Repaired()
	})
}

func (a *Agent) repairAccount(ctx context.Context) error {
	// The state log comes first: it names the other targets, and the revoked.
	if err := a.repairTarget(ctx, a.self.StateLog); err != nil {
		return err
	}
	var owned []*target.Access
	gone, err := peek(a, func(s session) (gone []keys.Public) {
		owned = s.Owned()
		for _, key := range revoked.All(s.State) {
			gone = append(gone, key)
		}
		return gone
	})
	if err != nil {
		return err
	}
	for _, key := range gone {
		if _, err := wire.Revoke.Call(ctx, a.home, key); err != nil && !errors.Is(err, wire.NotFound) {
			return err
		}
	}
	for _, access := range owned {
		if err := a.repairTarget(ctx, access); err != nil {
			return err
		}
	}
	return nil
}

func (a *Agent) repairTarget(ctx context.Context, access *target.Access) error {
	request, err := peek(a, func(s session) wire.EnactRequest { return s.EnactRequest(s.OwnCharter(access)) })
	if err != nil {
		return err
	}
	if _, err := wire.Enact.Call(ctx, a.home, request); err != nil {
		return err
	}
	// The agent may have a later policy than this device, from before the loss.
	if _, err := a.describe(ctx, wire.Place{Target: access.ID, Home: a.self.Domain()}); err != nil {
		return err
	}
	lost, err := a.pull(ctx, access, false)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(lost, wire.MaxItems) {
		if err := a.giveBack(ctx, access.ID, some); err != nil {
			return err
		}
	}
	return a.openAll(ctx)
}

func (a *Agent) giveBack(ctx context.Context, t target.ID, lost []target.EntryID) error {
	items, err := peek(a, func(s session) []target.Item { return s.Items(t, lost) })
	for err == nil && len(items) > 0 {
		some := wire.Fit(items, target.Item.Weight)
		if large := slices.IndexFunc(some, isLarge); large >= 0 {
			some = some[:max(large, 1)]
		}
		err, items = a.restore(ctx, some), items[len(some):]
	}
	return err
}

func isLarge(item target.Item) bool { return item.TISM != nil && item.TISM.Large() }

// restore sends small items, or one large one.
func (a *Agent) restore(ctx context.Context, items []target.Item) error {
	_, err := wire.Restore.Call(ctx, a.home, items)
	if !errors.Is(err, wire.NeedBody) || !isLarge(items[0]) {
		return err
	}
	if id := items[0].TISM.ID(); !a.bodies.Has(id) {
		a.warn(fmt.Errorf("the server has lost message %.10s, and this device never fetched its body; sync a device that did", id))
		return nil
	}
	if err = a.upload(ctx, items[0].TISM); err == nil {
		_, err = wire.Restore.Call(ctx, a.home, items)
	}
	return err
}
