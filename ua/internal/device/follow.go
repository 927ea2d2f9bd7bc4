package device

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/uplink"
)

// grantTerm is how long a grant lets the agent list a target. Each sync renews
// one that is half used.
const grantTerm = 90 * 24 * time.Hour

// catchUpAll is catchUp with the news of other people's targets, wherever their
// homes are. One home's trouble does not keep the user from the rest.
func (d *Device) catchUpAll(ctx context.Context) error {
	behind := lags{}
	defer d.warnOf(behind)
	direct, err := d.readFeed(ctx, behind)
	if err != nil {
		return err
	}
	due := func(f replica.Followed) bool { return f.Granted < d.Self.Now().Add(grantTerm/2) }
	renewed, err := d.eachFollowed(ctx, behind, due, func(f replica.Followed) error { return d.Follow(ctx, f.Held) })
	if err == nil && renewed {
		direct, err = d.readFeed(ctx, behind)
	}
	if err != nil {
		return err
	}
	// The feed brings neither the past of a new target, nor anything of one
	// that the agent keeps no copy of.
	homes := map[target.ID][]keys.Domain{}
	for _, one := range direct {
		homes[one.Target] = one.Homes
	}
	isDirect := func(f replica.Followed) bool { _, ok := homes[f.ID]; return ok }
	missed := func(f replica.Followed) bool { return f.Behind || isDirect(f) }
	pulled, err := d.eachFollowed(ctx, behind, missed, func(f replica.Followed) (err error) {
		if isDirect(f) {
			err = d.pullDirect(ctx, f.Held, homes[f.ID])
		} else {
			_, err = d.pull(ctx, f.Access, "")
		}
		if err != nil {
			return err
		}
		return d.Apply(func(s Tx) { s.CaughtUp(f.ID) })
	})
	if err != nil || !pulled {
		return err
	}
	return d.openAll(ctx)
}

// eachFollowed does something for the followed targets that need it, and
// reports whether any did.
func (d *Device) eachFollowed(ctx context.Context, behind lags, needs func(replica.Followed) bool, do func(replica.Followed) error) (bool, error) {
	all, err := Peek(d, Tx.Followed)
	all = slices.DeleteFunc(all, func(f replica.Followed) bool { return !needs(f) })
	for _, f := range all {
		if err := do(f); errors.Is(err, uplink.ErrOffline) || ctx.Err() != nil {
			return false, err
		} else if err != nil {
			d.noteLag(behind, f.ID, err)
		}
	}
	return len(all) > 0, err
}

// Follow has the agent sync someone else's target for this account. The homes that
// an invite named are passed on, in case the charter here is a replayed one.
func (d *Device) Follow(ctx context.Context, t replica.Held, invited ...keys.Domain) error {
	grant, err := t.Grant(d.Self.Agent.Key, d.Self.Now().Add(grantTerm))
	if err != nil {
		return err
	}
	place, err := Peek(d, func(s Tx) wire.Place { return s.Place(t.ID, t.Home) })
	if err != nil {
		return err
	}
	confirmed, err := wire.Follow.Call(ctx, d.Home, wire.FollowRequest{Home: place.Home, Mirrors: place.Mirrors, Grant: grant, Invited: invited})
	if err != nil {
		return err
	}
	return d.Apply(func(s Tx) {
		s.Granted(grant)
		s.Witness(confirmed)
	})
}

// pull sets aside the items that the agent's list of a target has and this
// device's lacks, or with a home, that one's. It returns the opposite ones.
func (d *Device) pull(ctx context.Context, t *target.Access, home keys.Domain) ([]target.EntryID, error) {
	return d.pullListing(ctx, t, wire.Listing{Target: t.ID, Through: home != "", At: home})
}

func (d *Device) pullListing(ctx context.Context, t *target.Access, listing wire.Listing) ([]target.EntryID, error) {
	return wire.Pull(ctx, d.Home, listing, &t.Descriptor, d.Self.Now(), d.list(t.ID), d.setAside)
}

func (d *Device) list(id target.ID) contentlist.View {
	return func(read func(*contentlist.List) error) error {
		_, err := View(d, func(s Tx) (wire.Nothing, error) { return wire.Nothing{}, read(s.List(id)) })
		return err
	}
}

func (d *Device) setAside(items []target.Item) error {
	return d.Apply(func(s Tx) {
		for _, item := range items {
			s.SetAside(item)
		}
	})
}

// Describe asks a target's home for its charter, and returns the latest known.
func (d *Device) Describe(ctx context.Context, p wire.Place) (target.Charter, error) {
	charter, err := d.FetchCharter(ctx, p)
	if err != nil {
		return charter, err
	}
	err = d.Apply(func(s Tx) {
		s.KeepCharter(charter)
		charter, _ = s.Charter(p.Target)
	})
	return charter, err
}

// FetchCharter is Describe that keeps nothing.
func (d *Device) FetchCharter(ctx context.Context, p wire.Place) (target.Charter, error) {
	charter, err := wire.Describe.Call(ctx, d.Home, p)
	if err == nil && (charter.ID() != p.Target || charter.Verify() != nil) {
		err = wire.Invalid.Errorf("%s gave a false description of the target", p.Home)
	}
	return charter, err
}
