package ta

import (
	"context"

	"example.org/ums/ta/mending"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

func (a *Agent) mender() mending.Mender {
	return mending.Mender{Store: a.store, Peers: a.peers, Log: a.config.Log}
}

func (a *Agent) mend(ctx context.Context, _ caller, _ wire.Nothing) (wire.Findings, error) {
	return a.mender().Mend(ctx)
}

func (a *Agent) spare(ctx context.Context, from caller, id tism.ID) (tism.TISM, error) {
	if err := a.depot.Pace(ctx, from.key); err != nil {
		return tism.TISM{}, err
	}
	return a.store.TISM(id)
}

func (a *Agent) supply(_ context.Context, _ caller, r wire.Replacement) (wire.Nothing, error) {
	return wire.Nothing{}, a.store.Replace(r)
}
