package ta

import (
	"context"

	"example.org/ums/ta/router"
	"example.org/ums/ta/store/peering"
)

func (a *Agent) newRouter() *router.Router {
	return router.New(a.ctx, router.Config{
		Store: a.store, Peers: a.peers, Tree: a.tree, Secret: a.keys.Secret.Derive("trails"),
		Clock: a.config.Clock, Log: a.config.Log,
	})
}

// atRouter makes a handler of one of package router's operations.
func atRouter[Q, R any](a *Agent, serve func(context.Context, router.Party, Q) (R, error)) func(context.Context, caller, Q) (R, error) {
	return func(ctx context.Context, from caller, request Q) (reply R, err error) {
		by := router.Party{Account: from.device.Account}
		if from.role == peer {
			if by.Agent, err = peering.PeerWithKey(a.store, from.key); err != nil {
				return reply, err
			}
		}
		return serve(ctx, by, request)
	}
}
