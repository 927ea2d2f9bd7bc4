package ta

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/router/bulletin"
	"example.org/ums/ta/wire"
)

func (a *Agent) newBoard() *bulletin.Board {
	return bulletin.New(bulletin.Config{
		Domain: a.config.Domain, Signer: a.signer, Secret: a.keys.Secret.Derive("bulletins"), Store: a.store, Peers: a.peers,
		IsNeighbour: func(domain keys.Domain) bool { return a.tree.IsNeighbour(domain) }, Closing: a.ctx.Done(), Log: a.config.Log,
	})
}

func (a *Agent) bulletins(ctx context.Context, from caller, request wire.BulletinRequest) (wire.BulletinPage, error) {
	return a.board.Read(ctx, from.device.Account, request)
}

func (a *Agent) unannounced(ctx context.Context, _ caller, _ wire.Nothing) ([]wire.PublicPost, error) {
	return a.board.Unannounced(ctx)
}

func (a *Agent) announcePosts(_ context.Context, _ caller, posts []wire.Digested) (wire.Nothing, error) {
	return wire.Nothing{}, a.board.Announce(posts)
}
