package doctor

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

// State is what an agent says of itself.
type State struct {
	wire.Overview
	Domains []keys.Domain
	Peers   []wire.Peer
	Queue   steward.Queue
}

// Ask gets the state of an agent. The checks need it no further, so the store of a
// stopped one can be let go before they start.
func Ask(ctx context.Context, agent wire.Caller) (*State, error) {
	s := new(State)
	var err error
	if s.Overview, err = wire.Report.Call(ctx, agent, wire.Nothing{}); err != nil {
		return nil, err
	}
	if s.Domains, err = wire.Domains.Call(ctx, agent, wire.Nothing{}); err != nil {
		return nil, err
	}
	err = steward.Visit(ctx, agent, wire.Peers, func(p wire.Peer) keys.Domain {
		s.Peers = append(s.Peers, p)
		return p.Domain
	})
	if err == nil {
		s.Queue, err = steward.ReadQueue(ctx, agent)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}
