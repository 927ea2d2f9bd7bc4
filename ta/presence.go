package ta

import (
	"context"

	"example.org/ums/ta/presence"
	"example.org/ums/ta/store/peering"
)

// atDesk makes a handler of one of package presence's operations.
func atDesk[Q, R any](a *Agent, serve func(context.Context, presence.Party, Q) (R, error)) func(context.Context, caller, Q) (R, error) {
	return func(ctx context.Context, from caller, request Q) (reply R, err error) {
		by := presence.Party{Account: from.device.Account, Key: from.key}
		if from.role == peer {
			if by.Agent, err = peering.PeerWithKey(a.store, from.key); err != nil {
				return reply, err
			}
			known, _ := a.store.Peer(by.Agent) // One that cannot be read has no link.
			by.Stranger = !known.Linked
		}
		return serve(ctx, by, request)
	}
}
