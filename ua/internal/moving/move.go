// Package moving takes an account to another agent, and brings each of its devices there.
//
// [Try] finds out whether it can go, and what would change. [Move.Depart] has the new
// agent copy it, signs a policy for each target, and has the old agent give it up in one
// commit, which shuts out every device. [Follow] then makes a device's new keyring. The
// agents keep how far a move has come, so each step can be repeated, on any device.
//
// With the old agent gone, [TryAlone] and [Move.Found] do it by the root key.
package moving

import (
	"context"
	"errors"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/uplink"
)

// Patience is how long an agent may be in trouble before a move stops, to be repeated.
const Patience = 10 * time.Second

// maxRounds bounds the tries at catching up with the user's other devices.
const maxRounds = 50

// Move is one that the new agent has said it would take.
type Move struct {
	Outlook
	device *device.Device
	link   wire.JoinLink
	plan   wire.MovePlan
}

// Try changes nothing at either agent. Call it on a device that has just synced.
func Try(ctx context.Context, d *device.Device, link wire.JoinLink) (*Move, error) {
	m, err := newMove(d, link, d.Self.Speaker.Signer)
	if err != nil {
		return nil, err
	}
	trial, err := m.survey(ctx)
	if err != nil {
		return nil, err
	}
	// An agent that the account has just left may still be letting go of it.
	for began := time.Now(); ; {
		arrival, err := m.ask(ctx, &trial)
		if m.Unreached = arrival.Unreached; !errors.Is(err, wire.Early) || time.Since(began) > 6*Patience || wait(ctx) != nil {
			return m, err
		}
	}
}

func newMove(d *device.Device, link wire.JoinLink, signer keys.Signer) (*Move, error) {
	self := d.Self
	switch {
	case self.SendOnly():
		return nil, device.ErrSendOnly
	case link.Further:
		return nil, wire.Invalid.Errorf("this link adds a device to %s, which is taken; a move needs one from `umsd user add` at the new server", link.Address())
	case link.Agent.Domain == self.Domain():
		return nil, wire.Invalid.Errorf("this link is for %s, where you are already; a move needs one from another server", self.Domain())
	case len(self.Moves) >= target.MaxMoves:
		return nil, wire.TooLarge.Errorf("an account may move %d times", target.MaxMoves)
	}
	founding, err := replica.Founding(link.Address(), self.Account, self.Certificate.Identity)
	if err != nil {
		return nil, err
	}
	notice := target.Relocation{
		From: target.Abode{Address: self.Address(), Agent: self.Agent.Key}, To: target.Abode{Address: link.Address(), Agent: link.Agent.Key},
		Identity: self.Certificate.Identity, Serial: len(self.Moves) + 1, Time: self.Now(),
	}.Sign(signer)
	plan := wire.MovePlan{Earlier: self.Moves, Notice: notice, Card: founding.Card, Endpoints: link.Agent.Endpoints}
	return &Move{Outlook: Outlook{From: self.Address(), To: link.Address()}, device: d, link: link, plan: plan}, nil
}

func (m *Move) there() *uplink.Connection {
	return uplink.New(keyring.Ring{Agent: m.link.Agent, Device: m.device.Self.Device}, nil)
}

func (m *Move) ask(ctx context.Context, trial *wire.Trial) (wire.Reception, error) {
	return uplink.AsGuest(ctx, m.there(), wire.Arrive, wire.ArrivalRequest{Token: m.link.Token(), Notice: m.plan.Notice, Trial: trial})
}

// Depart returns nil once the old agent has given the account up. Until then the
// account is in use there, and no worse for a failure.
func (m *Move) Depart(ctx context.Context) error {
	err := m.depart(ctx)
	if err != nil && (m.device.Home.Left() || m.device.Home.Moved(ctx)) {
		return nil // The answer was lost, or another device was quicker.
	}
	return err
}

func (m *Move) depart(ctx context.Context) error {
	if _, err := wire.PlanMove.Call(ctx, m.device.Home, m.plan); err != nil {
		return err
	}
	quota, err := m.awaitCopy(ctx)
	if err != nil {
		return err
	}
	for range maxRounds {
		if err = m.device.CatchUp(ctx); err == nil {
			err = m.vouch(ctx)
		}
		if err == nil {
			err = m.rehome(ctx)
		}
		if err == nil {
			_, err = wire.Depart.Call(ctx, m.device.Home, wire.Departure{To: m.To, Quota: quota})
		}
		if !errors.Is(err, wire.Unavailable) {
			return err
		}
		if err := wait(ctx); err != nil {
			return err
		}
	}
	return errors.Join(errors.New("your account keeps changing; stop ums on your other devices"), err)
}

// vouch tells the user's other devices, present and future, what the old agent has imported.
func (m *Move) vouch(ctx context.Context) error {
	if err := m.device.Apply(device.Tx.VouchForImports); err != nil {
		return err
	}
	if err := m.device.DoChores(ctx); device.CutOff(err) {
		return err
	}
	return nil // What the old agent has no room for goes to the new one.
}

// awaitCopy returns the new agent's quota, once that has been through the whole account.
func (m *Move) awaitCopy(ctx context.Context) (int64, error) {
	progress := device.Transfer{Phase: device.Copying, Total: m.Size}
	defer func() {
		progress.Ended = true
		m.device.Report(progress)
	}()
	for troubled := time.Now(); ; {
		// This also finds out if another device has planned another move.
		if err := m.rehome(ctx); err != nil && !errors.Is(err, wire.Unavailable) {
			return 0, err
		}
		arrival, err := m.ask(ctx, nil)
		switch {
		case err != nil:
			return 0, err
		case arrival.Trouble == nil && arrival.Copied:
			return arrival.Quota, nil
		case arrival.Trouble == nil || min(arrival.Used, m.Size) > progress.Done:
			troubled = time.Now()
		case time.Since(troubled) > Patience:
			return 0, arrival.Trouble.Tamed()
		}
		progress.Done = min(arrival.Used, m.Size)
		if m.device.Report(progress); wait(ctx) != nil {
			return 0, ctx.Err()
		}
	}
}

// rehome leaves the old agent a policy for each target that has none yet.
func (m *Move) rehome(ctx context.Context) error {
	for request := (wire.RehomeRequest{To: m.To}); ; {
		charters, err := wire.Rehome.Call(ctx, m.device.Home, request)
		if err != nil || len(charters) == 0 {
			return err
		}
		// A target's keys are logged before the agent hears of it, so this brings them all.
		if err := m.device.CatchUp(ctx); err != nil {
			return err
		}
		if request.Rehomings, err = device.View(m.device, func(s device.Tx) ([]wire.Rehoming, error) { return m.sign(s, charters) }); err != nil {
			return err
		}
	}
}

func (m *Move) sign(s device.Tx, charters []target.Charter) (all []wire.Rehoming, _ error) {
	for _, c := range charters[:min(len(charters), wire.MaxRehomings)] {
		r := wire.Rehoming{Target: c.ID(), Replaces: c.Policy.Signature}
		if access, owned := s.Owned(r.Target); owned {
			next, unfit := access.Enact(c.Policy.Rehomed(m.From.Domain(), m.To.Domain()))
			claim, err := access.Claim(m.To)
			if err = errors.Join(c.Verify(), unfit, err); err != nil {
				return nil, err
			}
			r.Policy, r.Claim = &next.Policy, claim
		}
		all = append(all, r)
	}
	return all, nil
}
