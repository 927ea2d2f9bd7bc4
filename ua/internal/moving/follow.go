package moving

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/uplink"
)

// pause is the time between two questions to an agent that is at work.
const pause = 200 * time.Millisecond

func wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

// Follow returns a device's keyring as it must be for wherever its account is now. It
// waits while an agent is taking the account in, for as long as that goes well or else
// for its patience. A device whose keys are outdated gets no valid certificate.
func Follow(ctx context.Context, ring keyring.Ring, endpoints []string, patience time.Duration) (_ keyring.Ring, outdated bool, _ error) {
	at := ring
	at.Agent.Endpoints = endpoints
	for troubled := time.Now(); ; {
		found, err := uplink.AsGuest(ctx, uplink.New(at, nil), wire.Rejoin, at.Certificate.Address.Name())
		switch {
		case errors.Is(err, wire.Early):
			troubled, err = time.Now(), wait(ctx)
		case errors.Is(err, wire.Unavailable) && time.Since(troubled) < patience:
			err = wait(ctx)
		case err != nil:
		case len(found.Endpoints) > 0:
			at, err = step(at, found)
		default:
			return arrive(at, found)
		}
		if err != nil {
			return ring, false, err
		}
	}
}

func astray(ring keyring.Ring) error {
	return fmt.Errorf("%s gave a false account of where %s has moved", ring.Agent.Domain, ring.Certificate.Address)
}

// heeds reports whether an agent's notices are the user's, and go on from those known.
func heeds(ring keyring.Ring, found wire.Whereabouts) bool {
	known := len(ring.Moves)
	if len(found.Moves) <= known || found.Moves.Verify(ring.Certificate.Identity.Root) != nil {
		return false
	}
	next := found.Moves[known]
	return next.From.Address == ring.Certificate.Address && next.From.Agent == ring.Agent.Key && next.Identity.Generation >= ring.Generation()
}

// step returns the keyring with which to ask the next agent.
func step(ring keyring.Ring, found wire.Whereabouts) (keyring.Ring, error) {
	link := wire.MovePlan{Notice: found.Moves.Last(), Endpoints: found.Endpoints}.Link()
	if !heeds(ring, found) || link.Check() != nil {
		return ring, astray(ring)
	}
	ring.Agent, ring.Moves, ring.Certificate.Address = link, found.Moves, found.Moves.Last().To.Address
	return ring, nil
}

func arrive(ring keyring.Ring, found wire.Whereabouts) (_ keyring.Ring, outdated bool, _ error) {
	if heeds(ring, found) && found.Moves.Last().To.Agent == ring.Agent.Key {
		ring.Moves, ring.Certificate.Address = found.Moves, found.Moves.Last().To.Address
	}
	c := found.Certificate
	if ring.Since = found.Since; c == nil {
		return ring, true, nil
	} else if c.Verify() != nil || c.Address != ring.Certificate.Address || c.Issuer != ring.Agent.Key || c.Identity != ring.Certificate.Identity {
		return ring, false, astray(ring)
	}
	if ring.Certificate = *c; ring.Own != nil {
		own := *ring.Own
		own.Invite.Home, ring.Own = ring.Agent.Domain, &own
	}
	return ring, false, nil
}
