package named

import (
	"context"
	"fmt"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/history"
	"example.org/ums/ua/internal/hooks"
	"example.org/ums/ua/internal/mailinglist"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/rekey"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/internal/rotation"
)

// Member is someone who is in a target.
type Member struct {
	Address keys.Address
	Rights  target.Rights
	// Owner marks the one whom the target's title names as that.
	Owner bool
	// Trust is that of the key with which they joined. Only one who is [people.Verified]
	// gets the new keys in a rotation.
	Trust people.Trust
	// Compared says that the user has checked that key with its holder.
	Compared bool
}

// Members returns who is in a target, by address.
func Members(s device.Tx, t replica.Held) (all []Member) {
	owner, self := s.Present(s.PresentTitle(t).Owner), s.Self.Address()
	if t.Owns() {
		owner = self
	}
	seats := rosterOf(s).Seats(t.ID)
	if _, seated := rosterOf(s).SeatOf(t.ID, self); !seated && t.Owns() {
		seats = slices.Insert(seats, 0, roster.Seat{Seat: target.Seat{Member: s.Self.Certificate, Rights: t.Rights()}, Address: self})
	}
	for _, seat := range seats {
		address, trust := seat.Address, rosterOf(s).TrustIn(seat)
		all = append(all, Member{address, seat.Rights, address == owner && trust == people.Verified, trust, trust == people.Verified && s.Compared(address)})
	}
	return all
}

// Rotation is a target with its new keys.
type Rotation struct {
	Target
	Members []Member
	// Passed has those who got no keys, since theirs are not verified.
	Passed []Member
	// Unreached has the members whose handover is still to be sent, by a later Sync.
	Unreached []keys.Address
}

// Rotate gives one of the user's targets new keys.
func Rotate(ctx context.Context, d *device.Device, name string) (Rotation, error) {
	return RotateBy(ctx, d, name, func(s device.Tx, t replica.Held) error { return rotation.Begin(s, t) })
}

// Kick is Rotate that leaves members out.
func Kick(ctx context.Context, d *device.Device, name string, members ...keys.Address) (Rotation, error) {
	return RotateBy(ctx, d, name, func(s device.Tx, t replica.Held) error {
		if len(members) > rotation.MaxKicks {
			return wire.Invalid.Errorf("%d members; kick up to %d at a time", len(members), rotation.MaxKicks)
		}
		present := Members(s, t)
		for _, address := range members {
			if address = s.Present(address); address == d.Self.Address() {
				return wire.Invalid.Errorf("you own %q; `ums transfer` gives it to another member", t.Title.Name)
			}
			seated := slices.ContainsFunc(present, func(m Member) bool { return m.Address == address })
			if audience := s.OwnCharter(t.Access).Policy.Audience; !seated && audience != target.Invitees {
				return wire.Invalid.Errorf("%q was opened with --%s, so nobody can be kept out, and %s has no further rights to lose; `ums retract` takes out a post", t.Title.Name, audience, address)
			}
			if !seated {
				return wire.NotFound.Errorf("%s is not among the members of %q, whom `ums info` lists; `ums rotate` shuts out all who are not", address, t.Title.Name)
			}
		}
		return rotation.Begin(s, t, members...)
	})
}

// RotateBy is Rotate with a beginning of the caller's own.
func RotateBy(ctx context.Context, d *device.Device, name string, begin func(device.Tx, replica.Held) error) (Rotation, error) {
	old, err := Govern(ctx, d, name, begin)
	if err == nil {
		err = rotation.Run(ctx, d, old)
	}
	if err == nil {
		err = mailinglist.Entrust(ctx, d)
	}
	if err == nil {
		err = d.Flush(ctx)
	}
	if err == nil {
		err = hooks.Tend(ctx, d)
	}
	var done Rotation
	if err == nil {
		err = d.Apply(func(s device.Tx) {
			next, _ := s.Head(old.ID)
			passed := slices.DeleteFunc(Members(s, old), func(m Member) bool { return m.Trust == people.Verified })
			done = Rotation{Describe(s, next), Members(s, next), passed, rotation.Unreached(s, old.ID)}
		})
	}
	return done, err
}

// Govern catches up, and then decides something about one of the user's own targets.
func Govern(ctx context.Context, d *device.Device, name string, decide func(device.Tx, replica.Held) error) (t replica.Held, _ error) {
	if err := d.CatchUp(ctx); err != nil {
		return t, err
	}
	err := d.UpdateFull(func(s device.Tx) (err error) {
		if t, err = Find(s, name); err != nil {
			return err
		}
		if !t.Owns() {
			return fmt.Errorf("%q: %w", t.Title.Name, target.ErrNotOwner)
		}
		return decide(s, t)
	})
	return t, err
}

// Tend is what each sync does for the chains that the user owns or is in.
func Tend(ctx context.Context, d *device.Device) error {
	if err := rekey.Targets(d); err != nil {
		return err
	}
	if err := rotation.Advance(ctx, d); err != nil {
		return err
	}
	if err := hooks.Tend(ctx, d); device.CutOff(err) {
		return err
	} else if err != nil {
		d.Warn(err)
	}
	if err := mailinglist.Entrust(ctx, d); err != nil {
		return err
	}
	return history.Recall(ctx, d)
}
