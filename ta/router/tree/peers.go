package tree

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/wire"
)

// Peers is how a tree reaches other agents.
type Peers interface {
	Connect(context.Context, keys.Domain) (wire.Caller, error)
	// Forget drops a connection, so that the next use dials. It spares one that is
	// only busy, since mail shares it.
	Forget(keys.Domain)
	// Linked reports whether the operator has given a peer link for a domain.
	Linked(keys.Domain) (bool, error)
}

// Over returns the peers of a pool.
func Over(pool *peers.Pool) Peers { return pooled{pool} }

type pooled struct{ *peers.Pool }

func (p pooled) Connect(ctx context.Context, domain keys.Domain) (wire.Caller, error) {
	return p.Unmeasured(ctx, domain)
}

func (p pooled) Forget(domain keys.Domain) { p.CloseIfSilent(domain, 2*wire.Carry.Patience) }

func (p pooled) Linked(domain keys.Domain) (bool, error) {
	peer, err := p.Store.Peer(domain)
	return peer.Linked, err
}

// ask makes one request, and spends no longer on dialling than on a frame.
func ask[Q, R any](ctx context.Context, via Peers, domain keys.Domain, op wire.Op[Q, R], request Q) (reply R, err error) {
	conn, err := connect(ctx, via, domain)
	if err != nil {
		return reply, err
	}
	return op.Call(ctx, conn, request)
}

func connect(ctx context.Context, via Peers, domain keys.Domain) (wire.Caller, error) {
	ctx, cancel := context.WithTimeout(ctx, wire.Carry.Patience)
	defer cancel()
	return via.Connect(ctx, domain)
}

// consent refuses a neighbour that the operator has given no link for.
func (t *Tree) consent(neighbour keys.Domain) error {
	linked, err := t.config.Peers.Linked(neighbour)
	if err == nil && !linked {
		return wire.Denied.Errorf("%s has no link for %s; its operator must run `umsd peer add` with the link of %[2]s", t.config.Domain, neighbour)
	}
	return err
}
