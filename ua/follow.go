package ua

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/replica"
)

// grantTerm is how long a grant lets the agent list a target. Each sync renews
// one that is half used.
const grantTerm = 90 * 24 * time.Hour

// catchUpAll is catchUp with the news of other people's targets, wherever their
// homes are. One home's trouble does not keep the user from the rest.
func (a *Agent) catchUpAll(ctx context.Context) error {
	direct, err := a.readFeed(ctx, true)
	if err != nil {
		return err
	}
	due := func(f replica.Followed) bool { return f.Granted < a.self.Now().Add(grantTerm/2) }
	renewed, err := a.eachFollowed(ctx, due, func(f replica.Followed) error { return a.follow(ctx, f.Held) })
	if err == nil && renewed {
		direct, err = a.readFeed(ctx, true)
	}
	if err != nil {
		return err
	}
	// The feed brings neither the past of a new target, nor anything of one
	// that the agent keeps no copy of.
	missed := func(f replica.Followed) bool { return f.Behind || slices.Contains(direct, f.ID) }
	pulled, err := a.eachFollowed(ctx, missed, func(f replica.Followed) error {
		if _, err := a.pull(ctx, f.Access, slices.Contains(direct, f.ID)); err != nil {
			return err
		}
		return a.apply(func(s session) { s.CaughtUp(f.ID) })
	})
	if err != nil || !pulled {
		return err
	}
	return a.openAll(ctx)
}

// eachFollowed does something for the followed targets that need it, and
// reports whether any did.
func (a *Agent) eachFollowed(ctx context.Context, needs func(replica.Followed) bool, do func(replica.Followed) error) (bool, error) {
	all, err := peek(a, session.Followed)
	all = slices.DeleteFunc(all, func(f replica.Followed) bool { return !needs(f) })
	for _, f := range all {
		if err := do(f); errors.Is(err, ErrOffline) || ctx.Err() != nil {
			return false, err
		} else if err != nil {
			a.warn(staleError(f.Held, err))
		}
	}
	return len(all) > 0, err
}

// follow has the agent sync someone else's target for this account.
func (a *Agent) follow(ctx context.Context, t replica.Held) error {
	grant, err := t.Grant(a.self.Agent.Key, a.self.Now().Add(grantTerm))
	if err != nil {
		return err
	}
	confirmed, err := wire.Follow.Call(ctx, a.home, wire.FollowRequest{Home: t.Home, Grant: grant})
	if err != nil {
		return err
	}
	return a.apply(func(s session) {
		s.Granted(grant)
		s.Witness(confirmed)
	})
}

// pull sets aside the items that the agent's list of a target has and this
// device's lacks, or with through, the home's. It returns the opposite ones.
func (a *Agent) pull(ctx context.Context, t *target.Access, through bool) ([]target.EntryID, error) {
	local := func(read func(*contentlist.List) error) error {
		_, err := view(a, func(s session) (wire.Nothing, error) { return wire.Nothing{}, read(s.List(t.ID)) })
		return err
	}
	return wire.Pull(ctx, a.home, wire.Listing{Target: t.ID, Through: through}, &t.Descriptor, a.self.Now(), local, func(items []target.Item) error {
		return a.apply(func(s session) {
			for _, item := range items {
				s.SetAside(item)
			}
		})
	})
}

// describe asks a target's home for its charter, and returns the latest known.
func (a *Agent) describe(ctx context.Context, p wire.Place) (target.Charter, error) {
	charter, err := wire.Describe.Call(ctx, a.home, p)
	if err != nil {
		return charter, err
	}
	if charter.ID() != p.Target || charter.Verify() != nil {
		return charter, wire.Invalid.Errorf("%s gave a false description of the target", p.Home)
	}
	err = a.apply(func(s session) {
		s.KeepCharter(charter)
		charter, _ = s.Charter(p.Target)
	})
	return charter, err
}
