package ta

import (
	"context"
	"errors"

	"example.org/ums/contentlist"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func (a *Agent) enact(_ context.Context, from caller, request wire.EnactRequest) (wire.Cursor, error) {
	charter, account := &request.Charter, from.device.Account
	if err := charter.Verify(); err != nil {
		return wire.Cursor{}, wire.Invalid.Wrap(err)
	}
	if _, absent := a.store.Home(charter.ID()); absent != nil {
		if err := request.Claim.Verify(charter, account.At(a.config.Domain)); err != nil {
			return wire.Cursor{}, wire.Denied.Wrap(err)
		}
	}
	return store.Do(a.store, store.Enact{Account: account, Charter: charter})
}

func (a *Agent) follow(ctx context.Context, from caller, request wire.FollowRequest) (wire.Cursor, error) {
	place := wire.Place{Target: request.Grant.Target, Home: request.Home}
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
	return store.Do(a.store, store.Follow{Account: from.device.Account, Charter: &charter, Grant: request.Grant})
}

// mayList checks a caller's right to a list. It returns the reading to pass the
// request on by, or nil if the list here is the one to answer from.
func (a *Agent) mayList(from caller, listing wire.Listing) (*store.Reading, error) {
	if from.role != peer {
		reading, err := a.store.Reading(from.device.Account, listing.Target)
		if err != nil || !listing.Through || reading.AtHome() {
			return nil, err
		}
		return &reading, nil
	}
	t, err := a.store.Target(listing.Target)
	switch {
	case listing.Grant == nil, errors.Is(err, wire.NotFound):
		// One answer for both, or a stranger could learn what users here follow.
		return nil, wire.Denied.Wrap(target.ErrNoGrant)
	case err != nil:
		return nil, err
	}
	return nil, wire.Denied.Wrap(listing.Grant.Verify(&t.Charter, from.key, a.now()))
}

// listingFor returns how this agent names a foreign list to its home.
func listingFor(reading store.Reading) wire.Listing {
	return wire.Listing{Target: reading.Charter.ID(), Grant: reading.Grant}
}

func (a *Agent) compare(ctx context.Context, from caller, request wire.CompareRequest) ([]byte, error) {
	switch through, err := a.mayList(from, request.Listing); {
	case err != nil:
		return nil, err
	case through != nil:
		request.Listing = listingFor(*through)
		return peers.Ask(ctx, a.peers, through.Charter.Policy.Home, wire.Compare, request)
	}
	var reply []byte
	err := a.store.List(request.Target)(func(list *contentlist.List) (err error) {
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
		request.Listing = listingFor(*through)
		return peers.Ask(ctx, a.peers, through.Charter.Policy.Home, wire.Fetch, request)
	}
	return a.store.Fetch(request.Target, request.Entries)
}
