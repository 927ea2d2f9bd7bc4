package ta

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/router/tree"
)

func (a *Agent) newTree() *tree.Tree {
	return tree.New(a.ctx, tree.Config{Domain: a.config.Domain, Parents: a.config.Parents, Peers: tree.Over(a.peers), Escort: a.board.Escort, Log: a.config.Log})
}

// fromPeer makes a handler of an operation that needs only the caller's domain.
func fromPeer[Q, R any](a *Agent, serve func(context.Context, keys.Domain, Q) (R, error)) func(context.Context, caller, Q) (R, error) {
	return func(ctx context.Context, from caller, request Q) (reply R, err error) {
		domain, err := a.store.PeerWithKey(from.key)
		if err != nil {
			return reply, err
		}
		return serve(ctx, domain, request)
	}
}
