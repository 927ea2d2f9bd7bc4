package device

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/uplink"
)

// repair follows a sync that found the agent's history changed, as it is when
// the server has been put back from a backup. The device gives back what the
// agent has lost, takes what it has missed, and deletes nothing. What it cannot
// give back yet, it tries again at later syncs.
func (d *Device) repair(ctx context.Context) error {
	progress, err := Peek(d, Tx.Progress)
	if err == nil && progress.Repair {
		if !progress.Settling {
			d.Warn(fmt.Errorf("the server of %s has lost some of its history; giving back what this device has", d.Self.Domain()))
		}
		err = d.beginRepair(ctx)
	}
	if err != nil {
		return err
	}
	owed, err := Peek(d, Tx.Owed)
	for _, access := range owed {
		if err == nil {
			err = d.repairTarget(ctx, access)
		}
	}
	if err == nil {
		err = d.repeatSpares(ctx)
	}
	if owes, _ := Peek(d, Tx.Owes); owes && len(owed) == 0 {
		d.Warn(errors.New("the server still lacks mail that it lost and this device has listed; keep this profile"))
	}
	return err
}

// beginRepair does the state log first: it names the other targets, and the
// devices that were revoked.
func (d *Device) beginRepair(ctx context.Context) error {
	if err := d.renewAgain(ctx); err != nil {
		return err
	}
	if !d.Self.SendOnly() {
		if err := d.repairTarget(ctx, d.Self.StateLog); err != nil {
			return err
		}
	}
	gone, err := Peek(d, Tx.Revoked)
	if err != nil {
		return err
	}
	for _, key := range gone {
		if _, err := wire.Revoke.Call(ctx, d.Home, key); err != nil && !errors.Is(err, wire.NotFound) {
			return err
		}
	}
	return d.Apply(func(s Tx) {
		s.ResendQueued(tism.MaxTime)
		if !s.Progress().Settling {
			s.OweSpares()
			s.Advance(func(p *replica.Progress) { p.AliasesOwed = true })
		}
		s.OweAll()
	})
}

// repeatSpares submits again the user's mail to others at the same agent, which
// takes none twice. What it refuses for good is not tried again.
func (d *Device) repeatSpares(ctx context.Context) error {
	for {
		var posts []wire.Post
		owed, err := Peek(d, func(s Tx) (owed kv.Key) {
			owed, posts = s.NextSpare()
			return owed
		})
		if err != nil || owed == nil {
			return err
		}
		if len(posts) > 0 {
			err = d.resubmit(ctx, posts)
		}
		if CutOff(err) || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		} else if err != nil && !wire.Final(err) {
			d.Warn(fmt.Errorf("the server may have lost mail that you sent; later syncs will offer it again: %w", err))
			return nil
		}
		if err := d.Apply(func(s Tx) { s.Repeated(owed) }); err != nil {
			return err
		}
	}
}

func (d *Device) resubmit(ctx context.Context, posts []wire.Post) error {
	_, err := wire.Submit.Call(ctx, d.Home, posts)
	if errors.Is(err, wire.NeedBody) {
		if err = d.upload(ctx, posts[0].Item.TISM); err == nil {
			_, err = wire.Submit.Call(ctx, d.Home, posts)
		}
	}
	return err
}

// renewAgain gives the agent the user's present card, if that is not their first.
func (d *Device) renewAgain(ctx context.Context) error {
	former := d.Self.Share.Former
	if len(former) == 0 {
		return nil
	}
	renewal, err := View(d, func(s Tx) (wire.Renewal, error) {
		return s.Renewal(former[len(former)-1], d.Self.Account, d.Self.Certificate.Identity)
	})
	if err == nil {
		_, err = wire.Renew.Call(ctx, d.Home, renewal)
	}
	return err
}

// repairTarget fails only if the agent is out of reach.
func (d *Device) repairTarget(ctx context.Context, access *target.Access) error {
	trouble := d.reconcile(ctx, access)
	if errors.Is(trouble, uplink.ErrOffline) || ctx.Err() != nil {
		return errors.Join(trouble, ctx.Err())
	}
	if trouble != nil {
		d.Warn(fmt.Errorf("the server still lacks some of what it lost; later syncs will try again: %w", trouble))
	}
	if err := d.Apply(func(s Tx) { s.Repaid(access.ID, trouble == nil) }); err != nil {
		return err
	}
	return d.openAll(ctx)
}

func (d *Device) reconcile(ctx context.Context, access *target.Access) error {
	request, err := Peek(d, func(s Tx) wire.EnactRequest { return s.EnactRequest(s.OwnCharter(access)) })
	if err != nil {
		return err
	}
	if _, err := wire.Enact.Call(ctx, d.Home, request); err != nil {
		return err
	}
	// The agent may have a later policy than this device, from before the loss.
	if _, err := d.Describe(ctx, wire.Place{Target: access.ID, Home: d.Self.Domain()}); err != nil {
		return err
	}
	lost, trouble := d.pull(ctx, access, "")
	var beyond []tism.ID
	for some := range slices.Chunk(lost, wire.MaxItems) {
		items, err := Peek(d, func(s Tx) []target.Item {
			beyond = append(beyond, s.Lent(access.ID, some)...)
			return s.Items(access.ID, some)
		})
		if err == nil {
			err = d.giveBack(ctx, items)
		}
		if errors.Is(err, uplink.ErrOffline) {
			return err
		} else if trouble == nil {
			trouble = err
		}
	}
	if len(beyond) > 0 {
		return errors.Join(trouble, fmt.Errorf("messages of which the store had the only copy (%d), such as %.10s, cannot be read; put back a later store, or delete them", len(beyond), beyond[0]))
	}
	return trouble
}

// giveBack restores items in order. One that fails keeps no other back.
func (d *Device) giveBack(ctx context.Context, items []target.Item) error {
	var err error
	if len(wire.Fit(items, target.Item.Weight)) == len(items) {
		var confirmed wire.Cursor
		if confirmed, err = d.restore(ctx, items); err == nil {
			return d.Apply(func(s Tx) { s.Witness(confirmed) })
		}
	}
	if len(items) <= 1 || errors.Is(err, uplink.ErrOffline) || ctx.Err() != nil {
		return err
	}
	if err = d.giveBack(ctx, items[:len(items)/2]); errors.Is(err, uplink.ErrOffline) {
		return err
	}
	if rest := d.giveBack(ctx, items[len(items)/2:]); rest != nil {
		return rest
	}
	return err
}

// restore also uploads the body of an item that is alone. A body that this
// device never fetched may still be had from its sender's agent.
func (d *Device) restore(ctx context.Context, items []target.Item) (wire.Cursor, error) {
	confirmed, err := wire.Restore.Call(ctx, d.Home, items)
	if !errors.Is(err, wire.NeedBody) || len(items) != 1 || items[0].TISM == nil {
		return confirmed, err
	}
	if err := d.upload(ctx, items[0].TISM); err != nil {
		return confirmed, fmt.Errorf("message %.10s: %w", items[0].TISM.ID(), err)
	}
	return wire.Restore.Call(ctx, d.Home, items)
}
