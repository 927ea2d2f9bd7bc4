package directory

import (
	"context"

	"example.org/ums/contentlist"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// Peer is one member as another sees it. Each method is the operation of package wire
// with that name after "Ring". [Node.Serve] gives the answering end.
type Peer interface {
	Put(context.Context, record.Leased) (wire.RingStored, error)
	Read(context.Context, wire.RingQuery) (wire.RingPage, error)
	Mend(context.Context, []record.Leased) (wire.Nothing, error)
	Survey(context.Context, wire.RingArcs) (wire.RingHoldings, error)
	Compare(context.Context, wire.RingRound) ([]byte, error)
	Fetch(context.Context, []contentlist.ID) ([]record.Leased, error)
	Recall(context.Context, record.Query) (wire.Nothing, error)
}

// Transport leads to the other members. It does not wait: the peer's methods connect.
type Transport func(Member) Peer

// Member is an agent that takes part in the directory.
type Member struct {
	Domain keys.Domain
	// Key is the one that it signs leases with.
	Key keys.Public
}

// Over returns the transport that asks members through the connections that connect gives.
func Over(connect func(context.Context, keys.Domain) (wire.Caller, error)) Transport {
	return func(member Member) Peer { return remote{member.Domain, connect} }
}

type remote struct {
	domain  keys.Domain
	connect func(context.Context, keys.Domain) (wire.Caller, error)
}

func (r remote) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	caller, err := r.connect(ctx, r.domain)
	if err != nil {
		return nil, err
	}
	return caller.Request(ctx, op, body)
}

func (r remote) Put(ctx context.Context, l record.Leased) (wire.RingStored, error) {
	return wire.RingPut.Call(ctx, r, l)
}

func (r remote) Read(ctx context.Context, q wire.RingQuery) (wire.RingPage, error) {
	return wire.RingRead.Call(ctx, r, q)
}

func (r remote) Mend(ctx context.Context, records []record.Leased) (wire.Nothing, error) {
	return wire.RingMend.Call(ctx, r, records)
}

func (r remote) Survey(ctx context.Context, q wire.RingArcs) (wire.RingHoldings, error) {
	return wire.RingSurvey.Call(ctx, r, q)
}

func (r remote) Compare(ctx context.Context, q wire.RingRound) ([]byte, error) {
	return wire.RingCompare.Call(ctx, r, q)
}

func (r remote) Fetch(ctx context.Context, ids []contentlist.ID) ([]record.Leased, error) {
	return wire.RingFetch.Call(ctx, r, ids)
}

func (r remote) Recall(ctx context.Context, q record.Query) (wire.Nothing, error) {
	return wire.RingRecall.Call(ctx, r, q)
}
