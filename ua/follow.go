package ua

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// grantTerm is how long a grant lets the agent list a target. Each sync renews
// one that is half used.
const grantTerm = 90 * 24 * time.Hour

// follow has the agent sync someone else's target for this account.
func (a *Agent) follow(ctx context.Context, t held) error {
	grant, err := t.Grant(a.ring.Agent.Key, a.now().Add(grantTerm))
	if err != nil {
		return err
	}
	confirmed, err := wire.Follow.Call(ctx, a.home, wire.FollowRequest{Home: t.home, Grant: grant})
	if err != nil {
		return err
	}
	return a.update(func(s *session) error {
		grants.Put(s.Tx, t.ID[:], grant.Expires)
		s.witness(confirmed)
		return nil
	})
}

// followed is someone else's target that the user reads.
type followed struct {
	held
	name    string
	granted tism.Time
	behind  bool
}

// readFollowed renews grants, and reconciles the lists that the feed does not
// bring: those that the agent keeps no copy of, and the past of new ones.
func (a *Agent) readFollowed(ctx context.Context, direct []target.ID) error {
	all, err := view(a, func(s *session) (all []followed, _ error) {
		for _, t := range s.named() {
			if t.Reads() && !t.Owns() {
				granted, _ := grants.Get(s.Tx, t.ID[:])
				all = append(all, followed{t.held, t.title.Name, granted, behind.Has(s.Tx, t.ID[:])})
			}
		}
		return all, nil
	})
	for _, f := range all {
		// One home's trouble must not keep the user from the rest of their mail.
		if err := a.readOne(ctx, f, slices.Contains(direct, f.ID)); errors.Is(err, ErrOffline) || ctx.Err() != nil {
			return err
		} else if err != nil {
			a.warn(staleError(f.name, err))
		}
	}
	return err
}

func (a *Agent) readOne(ctx context.Context, f followed, direct bool) error {
	if f.granted < a.now().Add(grantTerm/2) {
		if err := a.follow(ctx, f.held); err != nil {
			return err
		}
	}
	if !direct && !f.behind {
		return nil
	}
	if _, err := a.pull(ctx, f.Access, direct); err != nil {
		return err
	}
	return a.update(func(s *session) error { behind.Delete(s.Tx, f.ID[:]); return nil })
}

// pull sets aside the items that the agent's list of a target has and this
// device's lacks, or with through, the home's. It returns the opposite ones.
func (a *Agent) pull(ctx context.Context, t *target.Access, through bool) ([]target.EntryID, error) {
	listing := wire.Listing{Target: t.ID, Through: through}
	return wire.Pull(ctx, a.home, listing, &t.Descriptor, a.now(), a.list(t.ID), func(items []target.Item) error {
		return a.update(func(s *session) error {
			for _, item := range items {
				s.takeItem(item)
			}
			return nil
		})
	})
}
