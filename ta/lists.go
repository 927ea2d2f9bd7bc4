package ta

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/keeping"
	"example.org/ums/ta/store/moves"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func (a *Agent) enact(_ context.Context, from caller, request wire.EnactRequest) (wire.Cursor, error) {
	charter, account := &request.Charter, from.device.Account
	if err := charter.Verify(); err != nil {
		return wire.Cursor{}, wire.Invalid.Wrap(err)
	}
	if t, absent := a.store.Target(charter.ID()); absent != nil || t.Owner == "" || request.Claim != (target.Claim{}) {
		if err := request.Claim.Verify(charter, account.At(a.config.Domain)); err != nil {
			return wire.Cursor{}, wire.Denied.Wrap(err)
		}
	}
	defer a.spread.Review(charter.ID())
	return store.Do(a.store, keeping.Enact{Account: account, Charter: charter, Claim: request.Claim, Final: request.Final})
}

func (a *Agent) follow(ctx context.Context, from caller, request wire.FollowRequest) (wire.Cursor, error) {
	place := wire.Place{Target: request.Grant.Target, Home: request.Home, Mirrors: request.Mirrors}
	if err := checkHomes(request.Home, request.Mirrors); err != nil {
		return wire.Cursor{}, wire.Invalid.Wrap(err)
	}
	if invited := request.Invited; len(invited) > 0 {
		if err := checkHomes(invited[0], invited[1:]); err != nil {
			return wire.Cursor{}, wire.Invalid.Wrap(err)
		}
	}
	charter, err := a.describe(ctx, from, place)
	if t, absent := a.store.Target(place.Target); err != nil && absent == nil {
		charter, err = t.Charter, nil // A cached charter serves while the home is away.
	}
	if err != nil {
		return wire.Cursor{}, err
	}
	if err := request.Grant.Verify(&charter, a.signer.Public(), a.now()); err != nil {
		return wire.Cursor{}, wire.Denied.Wrap(err)
	}
	defer a.spread.Review(place.Target)
	homes := slices.Concat([]keys.Domain{request.Home}, request.Mirrors, request.Invited)
	slices.Sort(homes)
	return store.Do(a.store, reading.Follow{Account: from.device.Account, Charter: &charter, Grant: request.Grant, Homes: slices.Compact(homes)})
}

func (a *Agent) unfollow(_ context.Context, from caller, id target.ID) (wire.Cursor, error) {
	defer a.spread.Review(id)
	return store.Do(a.store, reading.Unfollow{Account: from.device.Account, Target: id})
}

// detour is the way by which a device's question about a list is passed on.
type detour struct {
	homes   []keys.Domain
	listing wire.Listing
}

// mayList checks a caller's right to a list. It returns nil if the list here is
// the one to answer from.
func (a *Agent) mayList(from caller, listing wire.Listing) (*detour, error) {
	if from.role == peer {
		return nil, a.peerMayList(from, listing)
	}
	followed, err := reading.Target(a.store, from.device.Account, listing.Target)
	if err != nil || !listing.Through {
		return nil, err
	}
	homes := followed.Charter.Policy.Homes()
	switch {
	case listing.At == a.config.Domain, listing.At == "" && followed.AtHome():
		return nil, nil
	case slices.Contains(homes, listing.At):
		homes = []keys.Domain{listing.At}
	case listing.At != "":
		return nil, wire.Invalid.Errorf("%.80q is not a home of this target", listing.At)
	}
	return &detour{homes, wire.Listing{Target: listing.Target, Grant: cmp.Or(followed.Grant, listing.Grant)}}, nil
}

func (a *Agent) peerMayList(from caller, listing wire.Listing) error {
	neighbour, err := a.neighbour(from)
	if err != nil {
		return err
	}
	if err = a.spread.MayList(neighbour, listing); err != nil {
		if heir, _ := moves.IsHeir(a.store, from.key, listing.Target); heir {
			return nil
		}
	}
	return err
}

// askAny returns the answer of the best home that gives one, or else the error
// of the first that was asked.
func askAny[Q, R any](ctx context.Context, pool *peers.Pool, homes []keys.Domain, op wire.Op[Q, R], request Q) (reply R, first error) {
	for _, home := range pool.Rank(homes, 0) {
		reply, err := peers.Ask(ctx, pool, home, op, request)
		if err == nil {
			return reply, nil
		}
		first = cmp.Or(first, err)
	}
	return reply, first
}

func (a *Agent) compare(ctx context.Context, from caller, request wire.CompareRequest) ([]byte, error) {
	switch through, err := a.mayList(from, request.Listing); {
	case err != nil:
		return nil, err
	case through != nil:
		request.Listing = through.listing
		return askAny(ctx, a.peers, through.homes, wire.Compare, request)
	}
	a.usedList(from, request.Target)
	var reply []byte
	err := reading.List(a.store, request.Target)(func(list *contentlist.List) (err error) {
		reply, err = list.Answer(request.Message)
		return err
	})
	if errors.Is(err, contentlist.ErrMalformed) && !errors.Is(err, contentlist.ErrDamaged) {
		return nil, wire.Invalid.Wrap(err)
	}
	return reply, err
}

func (a *Agent) fetch(ctx context.Context, from caller, request wire.FetchRequest) (wire.Fetched, error) {
	if err := checkCount(len(request.Entries)); err != nil {
		return wire.Fetched{}, err
	}
	switch through, err := a.mayList(from, request.Listing); {
	case err != nil:
		return wire.Fetched{}, err
	case through != nil:
		request.Listing = through.listing
		return askAny(ctx, a.peers, through.homes, wire.Fetch, request)
	}
	return reading.Fetch(a.store, request.Target, request.Entries)
}
