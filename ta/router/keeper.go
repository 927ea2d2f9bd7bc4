package router

import (
	"context"
	"errors"

	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

const (
	// keeperCalls bounds the calls of [Keeper.Asked] that run at once, and maxAsked
	// those that wait. Further queries are dropped.
	keeperCalls = 256
	maxAsked    = 16_384
	// keeperTries bounds the calls for one query and seat, which are a tick apart.
	keeperTries = 10
)

// Keeper acts for accounts whether or not they are online. Its methods are called
// concurrently, with no lock held, and may call the router.
type Keeper interface {
	// Asked is given each query that reaches the offers of a seat that [Router.Stand]
	// made; a standing query, at each renewal too. After [wire.Full] it is soon given it again.
	Asked(ctx context.Context, seat Seat, q wire.Query) error
	// Relayed is given what comes along a trail to a seat that has no session: one that
	// Stand made, or a session that has gone or declines. It returns the response. Only
	// the kind of its error travels, which is [wire.NotFound] if nobody wants such a thing.
	Relayed(ctx context.Context, seat Seat, from wire.Trail, sealed []byte) ([]byte, error)
}

// nobody is the keeper of a router that was given none.
type nobody struct{}

func (nobody) Asked(context.Context, Seat, wire.Query) error { return nil }

func (nobody) Relayed(context.Context, Seat, wire.Trail, []byte) ([]byte, error) {
	return nil, wire.NotFound
}

// SetKeeper must be called before Start, if at all.
func (r *Router) SetKeeper(k Keeper) { r.keeper = k }

// Stand replaces the offers of a seat that stands for an account, whose ID the caller
// chooses. With none, the seat is given up. It lasts until then or until the router
// stops, and its offers count among the account's filters.
func (r *Router) Stand(seat Seat, offers ...filter.Filter) error {
	w, err := newWishes(nil, offers)
	if err != nil {
		return err
	}
	r.lock()
	defer r.unlock()
	c := r.stands[seat]
	if c == nil {
		c = r.join(seat, func(t wire.Tiding) { r.passToKeeper(asking{seat: seat, query: t.Query}) })
		r.stands[seat] = c
	}
	if err = r.reroute(c, w); len(c.routes) == 0 {
		delete(r.stands, seat)
		r.leave(c)
	}
	return err
}

// AwaitStand waits until the whole tree routes to a seat's offers, which a slow
// neighbour delays by a few seconds at most. It reports false if ctx ends first.
func (r *Router) AwaitStand(ctx context.Context, seat Seat) bool {
	r.mu.Lock()
	c := r.stands[seat]
	r.mu.Unlock()
	return c == nil || r.routed(ctx, c)
}

// asking is a query that has reached a seat.
type asking struct {
	seat  Seat
	query *wire.Query
	tries int
}

func (r *Router) passToKeeper(a asking) {
	if a.query == nil {
		return
	}
	select {
	case r.asked <- a:
	default:
	}
}

func (r *Router) askKeeper() {
	for {
		select {
		case <-r.ctx.Done():
			return
		case a := <-r.asked:
			if a.tries++; errors.Is(r.keeper.Asked(r.ctx, a.seat, *a.query), wire.Full) && a.tries < keeperTries {
				r.postpone(a)
			}
		}
	}
}

func (r *Router) postpone(a asking) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.postponed) < maxAsked {
		r.postponed = append(r.postponed, a)
	}
}

func (r *Router) askAgain() {
	for _, a := range r.postponed {
		r.passToKeeper(a)
	}
	r.postponed = nil
}
