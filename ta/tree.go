package ta

import (
	"context"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta/router/tree"
	"example.org/ums/ta/store/peering"
)

func (a *Agent) newTree() *tree.Tree {
	return tree.New(a.ctx, tree.Config{Domain: a.config.Domain, Parents: a.config.Parents, Peers: tree.Over(a.peers), Escort: a.escort, Log: a.config.Log})
}

// escort runs beside a link of the tree.
func (a *Agent) escort(ctx context.Context, neighbour keys.Domain) {
	var both sync.WaitGroup
	both.Go(func() { a.roll.Escort(ctx, neighbour) })
	a.board.Escort(ctx, neighbour)
	both.Wait()
}

// fromPeer makes a handler of an operation that needs only the caller's domain.
func fromPeer[Q, R any](a *Agent, serve func(context.Context, keys.Domain, Q) (R, error)) func(context.Context, caller, Q) (R, error) {
	return func(ctx context.Context, from caller, request Q) (reply R, err error) {
		domain, err := peering.PeerWithKey(a.store, from.key)
		if err != nil {
			return reply, err
		}
		return serve(ctx, domain, request)
	}
}
