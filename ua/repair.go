package ua

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// repair follows a sync that found the agent's history changed, as it is when
// the server has been put back from a backup. The device gives back what the
// agent has lost, takes what it has missed, and deletes nothing. What it cannot
// give back yet, it tries again at later syncs.
func (a *Agent) repair(ctx context.Context) error {
	progress, err := peek(a, session.Progress)
	if err == nil && progress.Repair {
		err = a.beginRepair(ctx)
	}
	if err != nil {
		return err
	}
	owed, err := peek(a, session.Owed)
	for _, access := range owed {
		if err == nil {
			err = a.repairTarget(ctx, access)
		}
	}
	if owes, _ := peek(a, session.Owes); owes && len(owed) == 0 {
		a.warn(errors.New("the server still lacks mail that it lost and this device has listed; keep this profile"))
	}
	return err
}

// beginRepair does the state log first: it names the other targets, and the
// devices that were revoked.
func (a *Agent) beginRepair(ctx context.Context) error {
	a.warn(fmt.Errorf("the server of %s has lost some of its history; giving back what this device has", a.self.Domain()))
	if !a.SendOnly() {
		if err := a.repairTarget(ctx, a.self.StateLog); err != nil {
			return err
		}
	}
	gone, err := peek(a, func(s session) (gone []keys.Public) {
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
	return a.apply(func(s session) {
		s.ResendQueued(tism.MaxTime)
		s.OweAll()
	})
}

// repairTarget fails only if the agent is out of reach.
func (a *Agent) repairTarget(ctx context.Context, access *target.Access) error {
	trouble := a.reconcile(ctx, access)
	if errors.Is(trouble, ErrOffline) || ctx.Err() != nil {
		return errors.Join(trouble, ctx.Err())
	}
	if trouble != nil {
		a.warn(fmt.Errorf("the server still lacks some of what it lost; later syncs will try again: %w", trouble))
	}
	if err := a.apply(func(s session) { s.Repaid(access.ID, trouble == nil) }); err != nil {
		return err
	}
	return a.openAll(ctx)
}

func (a *Agent) reconcile(ctx context.Context, access *target.Access) error {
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
	lost, trouble := a.pull(ctx, access, false)
	for some := range slices.Chunk(lost, wire.MaxItems) {
		items, err := peek(a, func(s session) []target.Item { return s.Items(access.ID, some) })
		if err == nil {
			err = a.giveBack(ctx, items)
		}
		if errors.Is(err, ErrOffline) {
			return err
		} else if trouble == nil {
			trouble = err
		}
	}
	return trouble
}

// giveBack restores items in order. One that fails keeps no other back.
func (a *Agent) giveBack(ctx context.Context, items []target.Item) error {
	var err error
	if len(wire.Fit(items, target.Item.Weight)) == len(items) {
		var confirmed wire.Cursor
		if confirmed, err = a.restore(ctx, items); err == nil {
			return a.apply(func(s session) { s.Witness(confirmed) })
		}
	}
	if len(items) <= 1 || errors.Is(err, ErrOffline) || ctx.Err() != nil {
		return err
	}
	if err = a.giveBack(ctx, items[:len(items)/2]); errors.Is(err, ErrOffline) {
		return err
	}
	if rest := a.giveBack(ctx, items[len(items)/2:]); rest != nil {
		return rest
	}
	return err
}

// restore also uploads the body of an item that is alone. A body that this
// device never fetched may still be had from its sender's agent.
func (a *Agent) restore(ctx context.Context, items []target.Item) (wire.Cursor, error) {
	confirmed, err := wire.Restore.Call(ctx, a.home, items)
	if !errors.Is(err, wire.NeedBody) || len(items) != 1 || items[0].TISM == nil {
		return confirmed, err
	}
	if err := a.upload(ctx, items[0].TISM); err != nil {
		return confirmed, fmt.Errorf("message %.10s: %w", items[0].TISM.ID(), err)
	}
	return wire.Restore.Call(ctx, a.home, items)
}
