package moving

import (
	"context"
	"errors"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/uplink"
)

// TryAlone is [Try] for an account whose agent is gone. The root key signs in its place, and
// only what this device has goes along.
func TryAlone(ctx context.Context, d *device.Device, link wire.JoinLink, root keys.Root) (*Move, error) {
	if root.Signer().Public() != d.Self.Root() {
		return nil, wire.Denied.Errorf("this is not the recovery phrase of %s", d.Self.Address())
	}
	m, err := newMove(d, link, root.Signer())
	if err != nil {
		return nil, err
	}
	for _, n := range d.Self.Moves {
		if n.From.Agent == link.Agent.Key {
			return nil, wire.Unsupported.Errorf("a move by the phrase cannot go back to %s; choose another server", link.Agent.Domain)
		}
	}
	if _, _, err := Follow(ctx, d.Self.Ring, d.Home.Link().Endpoints, Patience); err == nil {
		return nil, wire.Invalid.Errorf("your server answers, and may have mail that this device lacks; move without the phrase")
	} else if wire.IsDisabled(err) {
		return nil, err
	}
	trial, err := device.View(d, func(s device.Tx) (wire.Trial, error) {
		m.Alone, m.Size = true, s.OwnedSize()
		return m.surveyTargets(s)
	})
	if err != nil {
		return nil, err
	}
	if _, err := m.founded(ctx); err == nil {
		return m, nil // Only the keyring is yet to be written.
	}
	arrival, err := m.ask(ctx, &trial)
	m.Unreached = arrival.Unreached
	return m, err
}

// Found makes the account at the new agent, and returns the device's keyring for it. The
// device's next sync gives that its targets, as it would an agent that had lost them.
func (m *Move) Found(ctx context.Context) (keyring.Ring, error) {
	if err := m.device.Apply(device.Tx.VouchForImports); err != nil {
		return keyring.Ring{}, err
	}
	if ring, err := m.founded(ctx); err == nil {
		return ring, nil
	}
	self := m.device.Self
	founding, err := replica.Founding(m.To, self.Account, self.Certificate.Identity)
	if err == nil {
		request := wire.JoinRequest{Token: m.link.Token(), Device: self.Name, Founding: founding, Moves: append(slices.Clip(self.Moves), m.plan.Notice)}
		_, err = uplink.AsGuest(ctx, m.there(), wire.Join, request)
	}
	if err != nil {
		return keyring.Ring{}, err
	}
	return m.founded(ctx)
}

func (m *Move) founded(ctx context.Context) (keyring.Ring, error) {
	ring := m.device.Self.Ring
	found, err := uplink.AsGuest(ctx, m.there(), wire.Rejoin, m.To.Name())
	if err != nil {
		return ring, err
	}
	found.Endpoints = m.link.Agent.Endpoints
	if ring, err = step(ring, found); err != nil {
		return ring, err
	}
	ring, outdated, err := arrive(ring, found)
	if outdated {
		err = errors.Join(err, replica.ErrOutdated)
	}
	return ring, err
}
