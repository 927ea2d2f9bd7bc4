// Package following finds the people who have moved to another agent, and tells those
// who know the user of the user's own moves.
//
// Package people decides which notices to believe, and keeps what they say. This one
// fetches them: from the agent of an address or, if that is gone, from the directory.
package following

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/records"
)

// Card returns the card of whoever has or had an address, from where they are now. If
// they have moved and cannot be found there, the card that they left behind still leads to them.
func Card(ctx context.Context, d *device.Device, address keys.Address) (target.Card, error) {
	found := find(ctx, d, address)
	return found.card, found.err
}

type finding struct {
	card target.Card
	err  error
	// open is set if asking again might show a move.
	open bool
}

func find(ctx context.Context, d *device.Device, address keys.Address) (found finding) {
	var pinned bool
	address, found.err = device.Peek(d, func(s device.Tx) keys.Address {
		_, pinned = s.Pinned(address)
		return s.Present(address)
	})
	if found.err != nil {
		return found
	}
	var fetch sync.WaitGroup
	fetch.Go(func() { found.card, found.err = d.FetchCard(ctx, address) })
	moves, silence := wire.MovesOf.Call(ctx, d.Home, address)
	fetch.Wait()
	found.open = silence != nil && !wire.Final(silence)
	// Internet addresses are not shown to the tree.
	if gone := found.open || pinned && errors.Is(silence, wire.NoAgent); len(moves) == 0 && (!gone || device.CutOff(found.err)) {
		return found
	}
	trail, err := trace(ctx, d, address, people.Trail(moves))
	if err != nil || len(trail) == 0 {
		return found
	}
	there := found
	if to := trail.Last().To.Address; to != address {
		there.card, there.err = d.FetchCard(ctx, to)
	}
	if found.open = there.err != nil; found.open || there.card.Identity.Root != trail.Last().Identity.Root {
		return found
	}
	if err := d.DropDisputed(ctx, &trail); err != nil {
		return finding{err: err, open: true}
	}
	present := address
	if err := d.Apply(func(s device.Tx) { s.FollowMoves(trail); present = s.Present(address) }); err != nil {
		return finding{err: err, open: true}
	} else if present != there.card.Address {
		return found
	}
	return finding{card: there.card}
}

// trace returns the longest trail that can be believed through an address, given what
// its agent has said. Each turn adds a notice, so there are [target.MaxMoves] at most.
func trace(ctx context.Context, d *device.Device, address keys.Address, said people.Trail) (trail people.Trail, _ error) {
	for at, answered := address, len(said) > 0; ; {
		claims := []people.Trail{said}
		if !answered {
			claims = extensions(ctx, d, trail, at)
		}
		longer, err := choose(ctx, d, address, trail, claims)
		if err != nil || longer == nil {
			return trail, err
		}
		if trail = longer; trail.Last().To.Address == at {
			return trail, nil
		}
		at = trail.Last().To.Address
		moves, err := wire.MovesOf.Call(ctx, d.Home, at)
		said, answered = people.Trail(moves), err == nil
	}
}

// extensions returns a trail with each notice that the directory has for its last address.
func extensions(ctx context.Context, d *device.Device, trail people.Trail, at keys.Address) (all []people.Trail) {
	found, _ := records.Get(ctx, d, record.Query{Key: wire.Departures.Key(string(at)), Form: record.Signed}) // Without it, the trail ends here.
	seen := map[target.MoveNotice]bool{}
	for _, l := range found.Records {
		var n target.MoveNotice
		if codec.Decode(l.Record.Value, &n) == nil && n.From.Address == at && !seen[n] {
			all, seen[n] = append(all, append(slices.Clip(trail), n)), true
		}
	}
	return all
}

// choose returns the claim that goes furthest beyond a trail, of those that can be believed.
func choose(ctx context.Context, d *device.Device, address keys.Address, trail people.Trail, claims []people.Trail) (best people.Trail, _ error) {
	claims = slices.DeleteFunc(claims, func(c people.Trail) bool { return c.Last().Serial <= trail.Last().Serial || !c.Sound() })
	if len(claims) == 0 {
		return nil, nil
	}
	var domains []keys.Domain
	for _, claim := range claims {
		domains = append(domains, claim.Domains()...)
	}
	err := d.WithIssuers(ctx, domains, func(s device.Tx) {
		for _, claim := range claims {
			arrives := len(trail) == 0 && claim.Last().To.Address == address
			if claim.Last().Serial > best.Last().Serial && (arrives || s.Leads(claim, address)) {
				best = claim
			}
		}
	})
	return best, err
}

// Inquire asks about the addresses at which a move may have been missed. It does not wait long.
func Inquire(ctx context.Context, d *device.Device) error {
	const atOnce, patience = 16, 10 * time.Second
	var due, explained []keys.Address
	_, err := device.Peek(d, func(s device.Tx) wire.Nothing {
		due = s.Inquiries(atOnce)
		explained = slices.DeleteFunc(slices.Clone(due), func(a keys.Address) bool { return !s.Explained(a) })
		return wire.Nothing{}
	})
	if err != nil || len(due) == 0 {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	found := make([]finding, len(due))
	var asks sync.WaitGroup
	for i, address := range due {
		if !slices.Contains(explained, address) {
			asks.Go(func() { found[i] = find(limited, d, address) })
		}
	}
	if asks.Wait(); ctx.Err() != nil {
		return ctx.Err()
	}
	return d.Apply(func(s device.Tx) {
		for i, address := range due {
			s.Inquired(address, !found[i].open)
		}
		for _, f := range found {
			if f.err == nil && f.card.Address != "" {
				s.Sight(f.card.Address, f.card.Identity.Root)
			}
		}
	})
}
