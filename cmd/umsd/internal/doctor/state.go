package doctor

import (
	"context"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// State is what an agent says of itself.
type State struct {
	wire.Overview
	Domains []keys.Domain
	Peers   []wire.Peer
	Queue   map[Destination]Backlog
}

// Destination is where some of the queue is bound.
type Destination struct {
	Domain   keys.Domain
	Internet bool
}

// Backlog sums up what waits for one destination.
type Backlog struct {
	Count int
	// Since and Reason are those of the oldest post.
	Since  time.Time
	Reason string
}

// Ask gets the state of an agent. The checks need it no further, so the store of a
// stopped one can be let go before they start.
func Ask(ctx context.Context, agent wire.Caller) (*State, error) {
	s := &State{Queue: map[Destination]Backlog{}}
	var err error
	if s.Overview, err = wire.Report.Call(ctx, agent, wire.Nothing{}); err != nil {
		return nil, err
	}
	if s.Domains, err = wire.Domains.Call(ctx, agent, wire.Nothing{}); err != nil {
		return nil, err
	}
	err = visit(ctx, agent, wire.Peers, func(p wire.Peer) keys.Domain {
		s.Peers = append(s.Peers, p)
		return p.Domain
	})
	if err == nil {
		err = visit(ctx, agent, wire.Queue, s.count)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *State) count(w wire.Waiting) (place []byte) {
	to := Destination{w.To, w.Internet}
	b := s.Queue[to]
	if b.Count++; b.Count == 1 || w.Since.Std().Before(b.Since) {
		b.Since, b.Reason = w.Since.Std(), ""
		if w.Reason != nil {
			b.Reason = w.Reason.Message
		}
	}
	s.Queue[to] = b
	return w.Place
}

// visit goes through a listing that comes in pages. see returns the place of what it is shown.
func visit[P, T any](ctx context.Context, agent wire.Caller, op wire.Op[P, []T], see func(T) P) error {
	var after P
	for {
		page, err := op.Call(ctx, agent, after)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, thing := range page {
			after = see(thing)
		}
	}
}
