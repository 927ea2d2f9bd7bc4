package ua

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/moving"
	"example.org/ums/ua/internal/replica"
)

// ErrMoved says that the account has moved since the agent was opened. What it is given
// to send meanwhile stays in the outbox, for the agent that [Agent.Rejoin] returns.
var ErrMoved = replica.ErrMoved

// Outlook is what a move takes along, and what it changes.
type Outlook = moving.Outlook

// Relocate takes the account, with its mail, targets and devices, to the server of a link for
// a new account. Nothing changes unless that can take it, and agree then returns nil.
//
// It closes this agent if it returns one for the new address. A move that was
// interrupted can be repeated, on any full device.
func (a *Agent) Relocate(ctx context.Context, link wire.JoinLink, agree func(Outlook) error) (*Agent, error) {
	err := a.Sync(ctx)
	switch {
	case errors.Is(err, ErrMoved):
	case err == nil && a.cameBy(link):
		return a, nil
	case err != nil:
		return nil, err
	default:
		if err := a.depart(ctx, link, agree); err != nil {
			return nil, err
		}
	}
	moved, err := a.Rejoin(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w; no mail is lost, and repeating the move finishes it", err)
	}
	if moved.Address() != link.Address() {
		moved.Close()
		return nil, wire.Exists.Errorf("another of your devices has moved the account to %s", moved.Address())
	}
	moved.device.Warn(moved.Sync(ctx))
	return moved, nil
}

func (a *Agent) depart(ctx context.Context, link wire.JoinLink, agree func(Outlook) error) error {
	move, err := moving.Try(ctx, a.device, link)
	if err == nil {
		err = agree(move.Outlook)
	}
	if err != nil {
		return err
	}
	if err := move.Depart(ctx); err != nil {
		return fmt.Errorf("%w; no mail is lost, and repeating the move finishes it", err)
	}
	return nil
}

// RelocateAlone is [Agent.Relocate] for an account whose server is gone for good. The new one
// gets what this device has, and nothing else; the user's other devices must join it anew.
func (a *Agent) RelocateAlone(ctx context.Context, link wire.JoinLink, phrase keys.Phrase, agree func(Outlook) error) (*Agent, error) {
	moved := a
	if !a.cameBy(link) {
		move, err := moving.TryAlone(ctx, a.device, link, phrase.Root())
		if err == nil {
			err = agree(move.Outlook)
		}
		if err == nil {
			moved, err = a.reopen(func(keyring.Ring) (keyring.Ring, error) { return move.Found(ctx) })
		}
		if err != nil {
			return nil, err
		}
	}
	if err := moved.settle(ctx); err != nil {
		moved.device.Warn(fmt.Errorf("%w; repeat the move to finish it", err))
	}
	return moved, nil
}

// settle gives a new server the user's targets, and has it tell their members' servers.
func (a *Agent) settle(ctx context.Context) error {
	if err := a.Sync(ctx); err != nil {
		return err
	}
	targets, err := a.Targets()
	for _, t := range targets {
		if t.Owner && err == nil {
			_, err = a.Canvass(ctx, t.ID.String())
		}
	}
	return err
}

func (a *Agent) cameBy(link wire.JoinLink) bool {
	return a.self.Moves.Last().To == target.Abode{Address: link.Address(), Agent: link.Agent.Key}
}

// Moved connects, and reports whether the server says that the account has left it.
func (a *Agent) Moved(ctx context.Context) bool { return a.device.Home.Moved(ctx) }

// Left reports whether the server has said so already. It does not connect.
func (a *Agent) Left() bool { return a.device.Home.Left() }

// Rejoin takes the profile to wherever another of the user's devices has moved the account,
// and returns an agent in the place of this one, which it closes unless it fails.
func (a *Agent) Rejoin(ctx context.Context) (*Agent, error) {
	return a.reopen(func(old keyring.Ring) (keyring.Ring, error) {
		ring, outdated, err := moving.Follow(ctx, old, a.endpointsOf(old), moving.Patience)
		if outdated {
			err = replica.ErrOutdated
		} else if err == nil && len(ring.Moves) == len(a.self.Moves) {
			err = wire.Invalid.Errorf("%s shows no notice of a move", ring.Agent.Domain)
		}
		return ring, err
	})
}

// reopen replaces the keyring by one for after a move, and the agent by one that uses it.
func (a *Agent) reopen(next func(keyring.Ring) (keyring.Ring, error)) (*Agent, error) {
	passphrase, options := "", a.options
	if ask := options.Passphrase; ask != nil {
		options.Passphrase = func() (_ string, err error) {
			passphrase, err = ask()
			return passphrase, err
		}
	}
	// Another process may have been there first.
	old, err := readKeyring(a.dir, options)
	if err != nil {
		return nil, err
	}
	ring, err := next(old)
	if err == nil && len(ring.Moves) != len(old.Moves) {
		err = ring.Write(filepath.Join(a.dir, keyringFile), passphrase)
	}
	if err != nil {
		return nil, err
	}
	moved, err := start(device.Config{Dir: a.dir, Ring: ring}, a.options)
	if err == nil {
		a.Close()
	}
	return moved, err
}

func (a *Agent) endpointsOf(ring keyring.Ring) []string {
	if link := a.device.Home.Link(); link.Key == ring.Agent.Key {
		return link.Endpoints
	}
	return ring.Agent.Endpoints
}
