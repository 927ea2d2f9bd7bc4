package router

import (
	"context"

	"example.org/ums/ta/router/trail"
	"example.org/ums/ta/wire"
)

// Inquire serves [wire.Inquire].
func (r *Router) Inquire(ctx context.Context, by Party, i wire.Inquiry) (wire.Nothing, error) {
	if i.Query.Standing {
		return wire.Nothing{}, wire.Invalid.Errorf("a standing query must be registered")
	}
	if err := checkQuery(i.Query); err != nil {
		return wire.Nothing{}, err
	}
	if err := r.meters.of(by).queries.take(ctx, 1); err != nil {
		return wire.Nothing{}, err
	}
	r.config.Tree.Pace(ctx)
	r.lock()
	defer r.unlock()
	s := r.renew(Seat{Account: by.Account, ID: i.Session})
	if s == nil {
		return wire.Nothing{}, errNoSession
	}
	return wire.Nothing{}, r.ask(s, i.Query)
}

func checkQuery(q wire.Query) error {
	if q.Filter.IsZero() {
		return wire.Invalid.Errorf("a query has no filter")
	}
	return wire.Frame{Query: &q}.Check()
}

func (r *Router) ask(s *session, q wire.Query) error {
	q.Trail = r.marker.Push(trail.Blank(), trail.Step{Seat: s.seat}, r.config.Clock())
	return r.table.Receive(face{client: s.client}, wire.Frame{Query: &q})
}

// stand asks a standing query, which has been checked and counted.
func (r *Router) stand(s *session, q wire.Query) {
	if err := r.ask(s, q); err != nil {
		r.config.Log.Warn("a standing query was refused", "error", err)
	}
}

// restand replaces a session's standing queries.
func (r *Router) restand(s *session, standing map[wire.FlightID]wire.Query) {
	for id := range s.standing {
		if _, kept := standing[id]; !kept {
			_ = r.table.Receive(face{client: s.client}, wire.Frame{End: &id}) // An end is never refused.
		}
	}
	for id, q := range standing {
		if old, had := s.standing[id]; had {
			standing[id] = old
		} else {
			r.stand(s, q)
		}
	}
	s.standing = standing
}

func newStanding(queries []wire.Query) (map[wire.FlightID]wire.Query, error) {
	if len(queries) > wire.MaxStanding {
		return nil, wire.TooLarge.Errorf("a session may have %d standing queries", wire.MaxStanding)
	}
	standing := map[wire.FlightID]wire.Query{}
	for _, q := range queries {
		if err := checkQuery(q); err != nil {
			return nil, err
		}
		q.Standing = true
		standing[q.ID] = q
	}
	return standing, nil
}
