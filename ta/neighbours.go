package ta

import (
	"context"

	"example.org/ums/ta/spread"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

func (a *Agent) newSpreader() *spread.Spreader {
	return spread.New(a.ctx, spread.Config{
		Domain: a.config.Domain, Store: a.store, Peers: a.peers, Steward: a.steward, FetchBody: a.depot.Fetch,
		Interval: a.config.Reconcile, Clock: a.config.Clock, Log: a.config.Log,
	})
}

// neighbour names a caller in the peer role.
func (a *Agent) neighbour(from caller) (spread.Peer, error) {
	domain, err := peering.PeerWithKey(a.store, from.key)
	return spread.Peer{Domain: domain, Key: from.key}, err
}

func (a *Agent) meet(_ context.Context, from caller, visits []wire.Visit) ([]wire.Welcome, error) {
	neighbour, err := a.neighbour(from)
	if err != nil {
		return nil, err
	}
	welcomes, err := a.spread.Welcome(neighbour, visits)
	if err != nil {
		return nil, err
	}
	return welcomes, a.noteVisitor(neighbour.Domain, visits, welcomes)
}

func (a *Agent) push(_ context.Context, from caller, fresh []wire.Fresh) (wire.Nothing, error) {
	neighbour, err := a.neighbour(from)
	if err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, a.spread.Pushed(neighbour.Domain, fresh)
}

func (a *Agent) appoint(_ context.Context, from caller, charters []target.Charter) (wire.Nothing, error) {
	neighbour, err := a.neighbour(from)
	if err != nil {
		return wire.Nothing{}, err
	}
	return wire.Nothing{}, a.spread.Appointed(neighbour.Domain, charters)
}

func (a *Agent) survey(ctx context.Context, from caller, id target.ID) ([]wire.Replica, error) {
	if _, err := reading.Target(a.store, from.device.Account, id); err != nil {
		return nil, err
	}
	return a.spread.Survey(ctx, id)
}
