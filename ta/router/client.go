package router

import (
	"context"

	"example.org/ums/ta/router/table"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// client is a seat as a face of the table.
type client struct {
	seat Seat
	// take is given the events, the queries and the ends of queries that come.
	take func(wire.Tiding)

	routes      map[wish]wire.RouteNumber
	last        wire.RouteNumber
	unconfirmed map[wire.RouteNumber]bool
	weight      int
	// changed signals a confirmation, something taken, or the client's end.
	changed beacon
}

// wish is the identity of a subscription or an offer.
type wish struct {
	offer bool
	key   filter.Key
}

// wishes is all the routes that a client should have.
type wishes map[wish]filter.Filter

func newWishes(subscriptions, offers []filter.Filter) (wishes, error) {
	if max(len(subscriptions), len(offers)) > wire.MaxInterests {
		return nil, wire.TooLarge.Errorf("there may be %d subscriptions and %[1]d offers in one place", wire.MaxInterests)
	}
	w := wishes{}
	for _, f := range subscriptions {
		if f.IsZero() {
			return nil, wire.Invalid.Errorf("a subscription has no filter")
		}
		w[wish{key: f.Key()}] = f
	}
	for _, f := range offers {
		if err := f.CheckOffer(); err != nil {
			return nil, wire.Invalid.Wrap(err)
		}
		w[wish{offer: true, key: f.Key()}] = f
	}
	return w, nil
}

// weight counts the wishes that are not among some routes, as the table would.
func (w wishes) weight(beyond map[wish]wire.RouteNumber) (total int) {
	for wish, f := range w {
		if beyond[wish] == 0 {
			total += table.Weigh(&f)
		}
	}
	return total
}

func (r *Router) join(seat Seat, take func(wire.Tiding)) *client {
	c := &client{seat: seat, take: take, unconfirmed: map[wire.RouteNumber]bool{}}
	r.table.Join(face{client: c}, table.Client)
	return c
}

func (r *Router) leave(c *client) {
	r.table.Leave(face{client: c})
	_ = r.charge(c.seat, usage{filters: -c.weight}) // Less is never refused.
	c.weight, c.routes, c.unconfirmed = 0, nil, nil
	c.changed.signal()
}

// reroute gives a client the routes that it wishes for, or else changes nothing. The new
// ones come before the old ones go, so nothing that fits both is missed.
func (r *Router) reroute(c *client, w wishes) error {
	weight := w.weight(nil)
	if err := r.charge(c.seat, usage{filters: weight - c.weight}); err != nil {
		return err
	}
	routes := map[wish]wire.RouteNumber{}
	for wish, f := range w {
		if routes[wish] = c.routes[wish]; routes[wish] != 0 {
			continue
		}
		c.last++
		routes[wish], c.unconfirmed[c.last] = c.last, true
		if err := r.table.Receive(face{client: c}, wire.Frame{Route: &wire.Route{Number: c.last, Offer: wish.offer, Filter: &f}}); err != nil {
			r.drop(c, routes, c.routes)
			_ = r.charge(c.seat, usage{filters: c.weight - weight}) // It fitted before.
			return err
		}
	}
	r.drop(c, c.routes, routes)
	c.routes, c.weight = routes, weight
	return nil
}

// drop takes back those of some routes that are not kept.
func (r *Router) drop(c *client, routes, kept map[wish]wire.RouteNumber) {
	for wish, number := range routes {
		if kept[wish] == 0 {
			delete(c.unconfirmed, number)
			_ = r.table.Receive(face{client: c}, wire.Frame{Drop: number}) // A drop is never refused.
		}
	}
	c.changed.signal()
}

func (c *client) hear(frame wire.Frame) {
	if frame.Confirm != 0 {
		delete(c.unconfirmed, frame.Confirm)
	} else {
		c.take(wire.Tiding{Event: frame.Publication, Query: frame.Query, Ended: frame.End})
	}
	c.changed.signal()
}

// routed waits until the whole tree routes to a client, and reports whether it does.
func (r *Router) routed(ctx context.Context, c *client) bool {
	return r.await(ctx, &c.changed, func() bool { return len(c.unconfirmed) == 0 })
}
