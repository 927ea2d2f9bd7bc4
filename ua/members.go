package ua

import (
	"context"
	"fmt"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/named"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/roster"
)

// Member is someone who is in a target.
type Member = named.Member

// Members returns who is in a target, by address, as of the last sync. Only its
// owner knows of those who may only read, and nobody of those who have an invite
// and have not accepted it, or who hold no more than an open target gives out.
func (a *Agent) Members(name string) ([]Member, error) {
	return viewFull(a, func(s session) ([]Member, error) {
		t, err := s.findTarget(name)
		if err != nil {
			return nil, err
		}
		return named.Members(s.Tx, t), nil
	})
}

// Rotation is a target with its new keys.
type Rotation = named.Rotation

// Rotate gives one of the user's targets new keys, and sends those to its members,
// who see no break. Invites that have not been accepted are void. If it fails
// part-way, each Sync on any of the user's devices goes on, and so does Rotate.
func (a *Agent) Rotate(ctx context.Context, name string) (Rotation, error) {
	return named.Rotate(ctx, a.device, name)
}

// Kick is Rotate that leaves members out. They keep what was posted before.
func (a *Agent) Kick(ctx context.Context, name string, members ...keys.Address) (Rotation, error) {
	return named.Kick(ctx, a.device, name, members...)
}

// Transfer offers one of the user's targets to a member who reads it, in place of
// any earlier offer. Once they call [Agent.TakeOver], the user's next Sync rotates
// it into a successor of theirs, in which the user is a member.
func (a *Agent) Transfer(ctx context.Context, name string, heir keys.Address) error {
	met, err := viewFull(a, func(s session) (bool, error) {
		_, pinned := s.Pinned(s.Present(heir))
		return pinned, nil
	})
	if err == nil && !met { // No roster has those who joined by name, so the address may be anything.
		err = a.device.TakeCard(ctx, heir)
	}
	if err != nil {
		return err
	}
	_, err = named.Govern(ctx, a.device, name, func(s device.Tx, t replica.Held) error {
		if s.OwnCharter(t.Access).Policy.Phase != target.Open {
			return wire.Closed.Errorf("%q is closed, or is being rotated", t.Title.Name)
		}
		return roster.Tx{Tx: s}.Offer(t, heir)
	})
	if err != nil {
		return err
	}
	text := fmt.Sprintf("%s would like you to own %q. Your server would then keep it, at your cost.\nTo agree, run `ums transfer NAME --accept` with your name for it, or open its details in the browser.\n", a.Address(), name)
	_, err = a.SendTexts(ctx, []string{string(heir)}, "Would you take over "+name+"?", text)
	return err
}

// Succession is how the transfer of a target stands.
type Succession struct {
	// Heir is whom the user has offered it to.
	Heir keys.Address
	// Offered says that it is on offer to the user, and Agreed that they have accepted.
	Offered, Agreed bool
}

// Succession returns that of a target, as of the last sync.
func (a *Agent) Succession(name string) (Succession, error) {
	return viewFull(a, func(s session) (Succession, error) {
		t, err := s.findTarget(name)
		if err != nil {
			return Succession{}, err
		}
		return Succession{s.roster().Heir(t.ID), s.roster().Offered(t.ID), len(s.Reserved(t.ID)) > 0}, nil
	})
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
