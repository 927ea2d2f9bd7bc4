package news

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/spool"
	"example.org/ums/ua/internal/uplink"
)

// OpenInvite returns the invite of the colleague's open target that would be a newsgroup
// of some name. It finds none that the user has left: a newsreader asks for every group
// that it remembers, and would take them back in.
func OpenInvite(ctx context.Context, d *device.Device, group string) (target.Invite, error) {
	name, ok := targetName(replica.Fold(group))
	if !ok || wire.CheckOpenName(replica.Fold(name)) != nil {
		return target.Invite{}, noGroup(group)
	}
	offer, err := d.Survey(ctx, name)
	if errors.Is(err, uplink.ErrOffline) || errors.Is(err, wire.NotFound) {
		return target.Invite{}, noGroup(group)
	} else if err != nil {
		return target.Invite{}, err
	}
	return device.View(d, func(s device.Tx) (target.Invite, error) {
		if !vacant(s, name) || !joinable(s, offer) {
			return target.Invite{}, noGroup(group)
		}
		return offer.Invite, nil
	})
}

// vacant reports whether a name is free, and has never been that of a newsgroup here.
func vacant(s device.Tx, name string) bool {
	_, shown := spoolOf(s).Ledger(spool.Group(shelf.IDOf(name)))
	_, taken := s.FindFolder(name)
	return !shown && !taken
}

// joinable reports whether an offer is of a newsgroup that the user has never had.
func joinable(s device.Tx, offer device.Offer) bool {
	_, held := s.Held(offer.Invite.Target)
	return !held && isGroup(offer.Held)
}

// Catalogue remembers what is behind the names of open targets, since it takes two
// requests to find that out. The zero value knows none. It is for one goroutine.
type Catalogue struct{ offers map[string]*device.Offer }

// Groups returns those that [OpenInvite] would find among some open names, as if each
// had one article. It leaves out any that it cannot look up now, until the next time.
func (c *Catalogue) Groups(ctx context.Context, d *device.Device, names []string) ([]Group, error) {
	names, err := device.Peek(d, func(s device.Tx) []string {
		return slices.DeleteFunc(names, func(name string) bool { return !vacant(s, name) })
	})
	if err != nil {
		return nil, err
	}
	c.lookUp(ctx, d, names)
	return device.Peek(d, func(s device.Tx) (all []Group) {
		for _, name := range names {
			if offer := c.offers[name]; offer != nil && joinable(s, *offer) {
				g := describe(offer.Held, offer.Title.Topic, offer.Home, offer.Posts())
				g.Count, g.Low, g.High = 1, 1, 1 // tin never asks for a group that looks empty.
				all = append(all, g)
			}
		}
		return all
	})
}

// lookUp keeps the offers behind these names alone, with nil for one that is unfit.
func (c *Catalogue) lookUp(ctx context.Context, d *device.Device, names []string) {
	const most, atOnce = 100, 8 // well within a device's burst of requests
	offers := map[string]*device.Offer{}
	var unknown []string
	for _, name := range names {
		if offer, known := c.offers[name]; known {
			offers[name] = offer
		} else if len(unknown) < most {
			unknown = append(unknown, name)
		}
	}
	var mu sync.Mutex
	var asking errgroup.Group
	asking.SetLimit(atOnce)
	for _, name := range unknown {
		asking.Go(func() error {
			offer, err := d.Survey(ctx, name)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				offers[name] = &offer
			} else if errors.Is(err, wire.Invalid) {
				offers[name] = nil
			}
			return nil
		})
	}
	_ = asking.Wait() // None fails.
	c.offers = offers
}
