package ua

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
	// Trust is that of the key with which they joined. Only one who is [Verified]
	// gets the new keys in a rotation.
	Trust Trust
	// Compared says that the user has checked that key with its holder.
	Compared bool
}

// tendChains is what each sync does for the chains that the user owns or is in.
func tendChains(ctx context.Context, d *device.Device) error {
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

func (s session) roster() roster.Tx { return roster.Tx{Tx: s.Tx} }

// Members returns who is in a target, by address, as of the last sync. Only its
// owner knows of those who may only read, and nobody of those who have an invite
// and have not accepted it, or who hold no more than an open target gives out.
func (a *Agent) Members(name string) ([]Member, error) {
	return viewFull(a, func(s session) ([]Member, error) {
		t, err := s.findTarget(name)
		if err != nil {
			return nil, err
		}
		return s.members(t), nil
	})
}

func (s session) members(t replica.Held) (all []Member) {
	owner, self := s.PresentTitle(t).Owner, s.Self.Address()
	if t.Owns() {
		owner = self
	}
	seats := s.roster().Seats(t.ID)
	if _, seated := s.roster().SeatOf(t.ID, self); !seated && t.Owns() {
		seats = slices.Insert(seats, 0, roster.Seat{Seat: target.Seat{Member: s.Self.Certificate, Rights: t.Rights()}})
	}
	for _, seat := range seats {
		address, trust := seat.Member.Address, s.roster().TrustIn(seat)
		all = append(all, Member{address, seat.Rights, address == owner && trust == Verified, trust, trust == Verified && s.Compared(address)})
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

// Rotate gives one of the user's targets new keys, and sends those to its members,
// who see no break. Invites that have not been accepted are void. If it fails
// part-way, each Sync on any of the user's devices goes on, and so does Rotate.
func (a *Agent) Rotate(ctx context.Context, name string) (Rotation, error) {
	return a.rotate(ctx, name, func(s session, t replica.Held) error { return rotation.Begin(s.Tx, t) })
}

// Kick is Rotate that leaves members out. They keep what was posted before.
func (a *Agent) Kick(ctx context.Context, name string, members ...keys.Address) (Rotation, error) {
	return a.rotate(ctx, name, func(s session, t replica.Held) error {
		if len(members) > rotation.MaxKicks {
			return wire.Invalid.Errorf("%d members; kick up to %d at a time", len(members), rotation.MaxKicks)
		}
		present := s.members(t)
		for _, address := range members {
			if address == a.Address() {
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
		return rotation.Begin(s.Tx, t, members...)
	})
}

func (a *Agent) rotate(ctx context.Context, name string, begin func(session, replica.Held) error) (Rotation, error) {
	old, err := a.govern(ctx, name, begin)
	if err == nil {
		err = rotation.Run(ctx, a.device, old)
	}
	if err == nil {
		err = mailinglist.Entrust(ctx, a.device)
	}
	if err == nil {
		err = a.device.Flush(ctx)
	}
	if err == nil {
		err = hooks.Tend(ctx, a.device)
	}
	var done Rotation
	if err == nil {
		err = a.apply(func(s session) {
			next, _ := s.Head(old.ID)
			passed := slices.DeleteFunc(s.members(old), func(m Member) bool { return m.Trust == Verified })
			done = Rotation{s.describeTarget(next), s.members(next), passed, rotation.Unreached(s.Tx, old.ID)}
		})
	}
	return done, err
}

// govern catches up, and then decides something about one of the user's own targets.
func (a *Agent) govern(ctx context.Context, name string, decide func(session, replica.Held) error) (t replica.Held, _ error) {
	if err := a.device.CatchUp(ctx); err != nil {
		return t, err
	}
	err := a.updateFull(func(s session) (err error) {
		if t, err = s.findTarget(name); err != nil {
			return err
		}
		if !t.Owns() {
			return fmt.Errorf("%q: %w", t.Title.Name, target.ErrNotOwner)
		}
		return decide(s, t)
	})
	return t, err
}

// Transfer offers one of the user's targets to a member who reads it, in place of
// any earlier offer. Once they call [Agent.TakeOver], the user's next Sync rotates
// it into a successor of theirs, in which the user is a member.
func (a *Agent) Transfer(ctx context.Context, name string, heir keys.Address) error {
	_, err := a.govern(ctx, name, func(s session, t replica.Held) error {
		if s.OwnCharter(t.Access).Policy.Phase != target.Open {
			return wire.Closed.Errorf("%q is closed, or is being rotated", t.Title.Name)
		}
		return s.roster().Offer(t, heir)
	})
	if err != nil {
		return err
	}
	text := fmt.Sprintf("%s would like you to own %q. Your server would then keep it, at your cost.\nTo agree, run `ums transfer NAME --accept` with your name for it.\n", a.Address(), name)
	_, err = a.SendTexts(ctx, []string{string(heir)}, "Would you take over "+name+"?", text)
	return err
}

// TakeOver accepts a target that its owner has offered to the user.
func (a *Agent) TakeOver(ctx context.Context, name string) error {
	if err := a.Sync(ctx); err != nil {
		return err
	}
	err := a.updateFull(func(s session) error {
		t, err := s.findTarget(name)
		if err != nil {
			return err
		}
		return s.roster().Consent(t)
	})
	if err != nil {
		return err
	}
	return a.device.Flush(ctx)
}
