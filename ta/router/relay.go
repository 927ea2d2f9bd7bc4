package router

import (
	"context"
	"errors"
	"math/rand/v2"

	"example.org/ums/keys"
	"example.org/ums/ta/router/trail"
	"example.org/ums/ta/store/peering"
	"example.org/ums/ta/wire"
)

var errTooLarge = wire.TooLarge.Errorf("a relayed message may be %d bytes at most", wire.MaxRelayed)

// Retrace serves [wire.Retrace]. A [Keeper] may call it for an account, with a seat's ID
// as the missive's session. Any linked peer is served, since trails outlive the shape of the tree.
func (r *Router) Retrace(ctx context.Context, by Party, m wire.Missive) ([]byte, error) {
	if len(m.Sealed) > wire.MaxRelayed {
		return nil, errTooLarge
	}
	from, err := r.wayBack(by, m)
	if err != nil {
		return nil, err
	}
	meter := r.meters.of(by)
	if err := meter.relays.take(ctx, 1); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, wire.Retrace.Patience)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()
	ctx, leave, err := meter.relaying.enter(ctx, places(m.Sealed))
	if err != nil {
		return nil, nameless(err)
	}
	defer leave()
	response, err := r.follow(ctx, m.To, from, m.Sealed)
	if err == nil && len(response) > wire.MaxRelayed {
		err = errTooLarge
	}
	if err != nil {
		return nil, nameless(err)
	}
	return response, nil
}

func (r *Router) wayBack(by Party, m wire.Missive) (wire.Trail, error) {
	switch {
	case by.Agent == "" && m.Session == wire.Session{}:
		return trail.Blank(), nil
	case by.Agent == "":
		return r.marker.Push(trail.Blank(), trail.Step{Seat: Seat{Account: by.Account, ID: m.Session}}, r.config.Clock()), nil
	case m.From == nil:
		return wire.Trail{}, wire.Invalid.Errorf("what an agent relays must have a way back")
	}
	key, err := r.linkedKey(by.Agent)
	return r.marker.Push(*m.From, trail.Step{Peer: key}, r.config.Clock()), err
}

// linkedKey returns the key of a peer for which the operator has added a link.
func (r *Router) linkedKey(domain keys.Domain) (keys.Public, error) {
	peer, err := r.config.Store.Peer(domain)
	if err != nil || !peer.Linked || peer.Blocked {
		return keys.Public{}, wire.Unavailable.Errorf("the router has no link to this server")
	}
	return peer.Key(), nil
}

func (r *Router) follow(ctx context.Context, to, from wire.Trail, sealed []byte) ([]byte, error) {
	step, rest, err := r.marker.Pop(to, r.config.Clock())
	if err != nil {
		return nil, err
	}
	if step.Ends() {
		return r.arrive(ctx, step.Seat, from, sealed)
	}
	domain, err := peering.PeerWithKey(r.config.Store, step.Peer)
	if err != nil {
		return nil, err
	}
	return r.forward(ctx, domain, wire.Missive{To: rest, From: &from, Sealed: sealed})
}

// forward hands a missive to a peer. A request cannot be called back, so it keeps its
// places until the peer replies, even if ctx ends first.
func (r *Router) forward(ctx context.Context, to keys.Domain, m wire.Missive) ([]byte, error) {
	conn, err := r.config.Peers.Unmeasured(ctx, to)
	if err != nil {
		return nil, wire.Unavailable
	}
	release, err := r.meters.of(Party{Agent: to}).towards.exit(ctx, places(m.Sealed))
	if err != nil {
		return nil, err
	}
	var response []byte
	replied := make(chan error, 1)
	go func() {
		defer release()
		var err error
		response, err = wire.Retrace.Call(r.ctx, conn, m)
		replied <- err
	}()
	select {
	case err := <-replied:
		return response, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// arrive hands a missive to its session, and failing that to the keeper.
func (r *Router) arrive(ctx context.Context, seat Seat, from wire.Trail, sealed []byte) ([]byte, error) {
	release, err := r.meters.of(Party{Account: seat.Account}).towards.exit(ctx, places(sealed))
	if err != nil {
		return nil, err
	}
	defer release()
	ctx, cancel := context.WithTimeout(ctx, wire.RelayPatience)
	defer cancel()
	response, err := r.handToSession(ctx, seat, &wire.Relayed{Number: rand.Uint64(), From: from, Sealed: sealed})
	if response.Declined {
		return r.keeper.Relayed(ctx, seat, from, sealed)
	}
	return response.Sealed, err
}

func (r *Router) handToSession(ctx context.Context, seat Seat, relayed *wire.Relayed) (wire.Response, error) {
	responded := make(chan wire.Response, 1)
	r.mu.Lock()
	s := r.sessions[seat]
	queued := s != nil && s.queue.add(wire.Tiding{Relayed: relayed})
	if queued {
		s.errands[relayed.Number] = responded
		s.changed.signal()
	}
	r.mu.Unlock()
	switch {
	case s == nil:
		return wire.Response{Declined: true}, nil
	case !queued:
		return wire.Response{}, wire.Full
	}
	select {
	case response := <-responded:
		return response, nil
	case <-ctx.Done():
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(s.errands, relayed.Number)
		return wire.Response{}, context.Cause(ctx)
	}
}

// Respond serves [wire.Respond]. A response for which nobody waits is dropped.
func (r *Router) Respond(_ context.Context, by Party, response wire.Response) (wire.Nothing, error) {
	if len(response.Sealed) > wire.MaxRelayed {
		return wire.Nothing{}, errTooLarge
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.sessions[Seat{Account: by.Account, ID: response.Session}]; s != nil {
		s.respond(response)
	}
	return wire.Nothing{}, nil
}

func (s *session) respond(response wire.Response) {
	if responded, waiting := s.errands[response.Number]; waiting {
		delete(s.errands, response.Number)
		responded <- response
	}
}

// nameless keeps only the kind of an error from further along a trail. Its words
// could say where that leads.
func nameless(err error) error {
	switch kind, _ := errors.AsType[wire.Kind](err); kind {
	case wire.NotFound:
		return kind.Errorf("nobody is at the other end any more")
	case wire.Expired:
		return kind.Errorf("the way to the other end has expired")
	case wire.Invalid, wire.Denied, wire.TooLarge:
		return kind.Errorf("the other end does not take this")
	case wire.Full, wire.DiskFull:
		return wire.Full.Errorf("the other end, or a server on the way, has too much just now; try again later")
	}
	return wire.Unavailable.Errorf("the other end, or a server on the way, does not answer; try again later")
}
