package ta

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/aliasing"
	"example.org/ums/ta/wire"
)

func (a *Agent) newAliasDesk() *aliasing.Desk {
	return aliasing.New(aliasing.Config{
		Domain: a.config.Domain, Signer: a.signer, Store: a.store, Keeper: a.keeper, Peers: a.peers, Clock: a.config.Clock, Log: a.config.Log,
		Migrating: func() bool { return a.outbound.Migrating },
		Issuers: func(ctx context.Context, domain keys.Domain) ([]keys.Public, error) {
			issuers, err := a.issuers(ctx, caller{}, []keys.Domain{domain})
			if err != nil {
				return nil, err
			}
			return issuers[0].Keys, nil
		},
	})
}

func (a *Agent) routeAliases(r routes) {
	on(r, device|peer, wire.FindAlias, func(ctx context.Context, from caller, q wire.AliasQuery) (wire.FoundAlias, error) {
		if from.role == peer {
			return a.aliases.Answer(ctx, q)
		}
		return a.aliases.Find(ctx, q)
	})
	on(r, reader, wire.SetAlias, func(ctx context.Context, from caller, order wire.AliasOrder) (wire.HeldAlias, error) {
		return a.aliases.Set(ctx, from.device, order)
	})
	on(r, reader|operator, wire.Aliases, func(_ context.Context, from caller, after keys.Address) ([]wire.HeldAlias, error) {
		return a.aliases.Page(from.device.Account, after)
	})
	on(r, operator, wire.DropAlias, func(ctx context.Context, _ caller, address keys.Address) (wire.Nothing, error) {
		return wire.Nothing{}, a.aliases.Drop(ctx, address)
	})
}
