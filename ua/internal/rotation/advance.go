package rotation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/internal/uplink"
)

// Advance carries on with every rotation that is not over, and follows those of open targets.
// It warns of one that has to wait, and fails only if the device cannot talk to its agent.
func Advance(ctx context.Context, d *device.Device) error {
	var targets []replica.Held
	if err := d.Apply(func(tx device.Tx) { targets = due(tx) }); err != nil {
		return err
	}
	for _, t := range targets {
		err := Run(ctx, d, t)
		if errors.Is(err, uplink.ErrOffline) || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		d.Warn(err)
	}
	return followOpen(ctx, d)
}

// Run carries on with one rotation that has begun. If it succeeds there is a
// successor which nobody who was kicked has or will get, and the letters are in
// the outbox, but for members who are out of reach.
func Run(ctx context.Context, d *device.Device, t replica.Held) error {
	for again := true; again; {
		err := step(ctx, d, t)
		if err == nil {
			err = d.Apply(func(tx device.Tx) {
				passOnKicks(tx)
				head, _ := tx.Head(t.ID)
				if again = head.ID != t.ID && head.Owns() && UnderWay(tx, head.ID); again {
					t = head
				}
			})
		}
		if err != nil {
			return stalled(t, err)
		}
	}
	return nil
}

func step(ctx context.Context, d *device.Device, t replica.Held) error {
	open, err := device.Peek(d, func(tx device.Tx) bool { return UnderWay(tx, t.ID) })
	if err == nil && open {
		err = replace(ctx, d, t)
	}
	if err == nil {
		err = d.Update(func(tx device.Tx) error { return publish(roster.Tx{Tx: tx}, t) })
	}
	if err == nil {
		err = d.DoChores(ctx)
	}
	if err == nil {
		err = d.CatchUp(ctx)
	}
	if err == nil {
		err = write(ctx, d, t)
	}
	return err
}

func replace(ctx context.Context, d *device.Device, t replica.Held) error {
	var charter target.Charter
	if err := d.Update(func(tx device.Tx) (err error) { charter, err = freeze(tx, t); return err }); err != nil {
		return err
	}
	if charter.Alive(d.Self.Now()) != nil {
		return d.Apply(func(tx device.Tx) { finish(tx, t.ID) }) // It was destroyed meanwhile, or has expired.
	}
	if err := d.DoChores(ctx); err != nil {
		return err
	}
	if err := gather(ctx, d, t, charter); err != nil {
		return err
	}
	if err := meetInherited(ctx, d, t); err != nil {
		return err
	}
	salt, err := wire.Salt.Call(ctx, d.Home, t.ID)
	if err != nil {
		return err
	}
	return d.Update(func(tx device.Tx) error { return succeed(tx, t, salt) })
}

// meetInherited asks who vouches for the members of a target that was handed over. The heir
// may never have heard of their servers, and would leave them behind.
func meetInherited(ctx context.Context, d *device.Device, t replica.Held) error {
	domains, err := device.Peek(d, func(below device.Tx) []keys.Domain {
		if tx := (roster.Tx{Tx: below}); tx.Inherited()[t.ID] != "" {
			return tx.Agents(t.ID)
		}
		return nil
	})
	if err != nil || len(domains) == 0 {
		return err
	}
	return d.LearnIssuers(ctx, domains)
}

// freeze closes a target, and tells its members in the title that it will go on.
func freeze(tx device.Tx, t replica.Held) (target.Charter, error) {
	if tx.OwnCharter(t.Access).Policy.Phase == target.Open {
		title := tx.PresentTitle(t)
		title.Rotating = true
		sealed, err := t.SealTitle(title)
		if err != nil {
			return target.Charter{}, err
		}
		tx.Amend(t.Access, func(terms *target.Terms) { terms.Phase, terms.Title = target.Closed, sealed })
	}
	return tx.OwnCharter(t.Access), nil
}

// gather brings to the device, and its agent, the lists of enough frozen homes to
// meet every quorum. Every post that was delivered is then among them.
func gather(ctx context.Context, d *device.Device, t replica.Held, charter target.Charter) error {
	homes := charter.Policy.Homes()
	frozen := []keys.Domain{d.Self.Domain()}
	if !slices.Equal(homes, frozen) {
		var err error
		if frozen, err = wire.Proclaim.Call(ctx, d.Home, wire.ProclaimRequest{Charter: charter}); err != nil {
			return err
		}
	}
	if t.Descriptor.Unstored {
		return d.CatchUp(ctx)
	}
	var listed []keys.Domain
	var trouble error
	for _, home := range homes {
		if !slices.Contains(frozen, home) {
			trouble = fmt.Errorf("%s has not confirmed the close", home)
		} else if err := d.PullFrom(ctx, t.Access, home); errors.Is(err, uplink.ErrOffline) {
			return err
		} else if err != nil {
			trouble = fmt.Errorf("%s: %w", home, err)
		} else {
			listed = append(listed, home)
		}
	}
	if !charter.Policy.Frozen(listed) {
		return wire.Unavailable.Errorf("it takes the lists of %d of its %d homes, and has %d; %v; if a home is gone for good, take it out with `ums set`, and lose what only it had",
			len(homes)-charter.Policy.Quorum+1, len(homes), len(listed), trouble)
	}
	return d.Unite(ctx, t.Access)
}
