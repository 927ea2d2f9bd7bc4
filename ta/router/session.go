package router

import (
	"context"
	"math/rand/v2"
	"time"

	"example.org/ums/ta/wire"
)

// How long a request is held: for a confirmation, and for something to come.
const (
	registerWait = 5 * time.Second
	pollWait     = 5 * time.Second
)

var errNoSession = wire.NotFound.Errorf("the router has no such session")

// session is a client whose device collects what comes for it.
type session struct {
	*client
	queue    queue
	opening  uint64
	version  uint64
	until    time.Time
	standing map[wire.FlightID]wire.Query
	renewal  time.Time // of the standing queries
	// errands has where the response goes, for each relay that awaits one.
	errands map[uint64]chan wire.Response
}

// Register serves [wire.Register].
func (r *Router) Register(ctx context.Context, by Party, i wire.Interests) (routed bool, _ error) {
	if i.Session == (wire.Session{}) {
		return false, wire.Invalid.Errorf("a session has no name")
	}
	seat := Seat{Account: by.Account, ID: i.Session}
	w, err := newWishes(i.Subscriptions, i.Offers)
	if err != nil {
		return false, err
	}
	standing, err := newStanding(i.Standing)
	if err != nil {
		return false, err
	}
	if err := r.meterChange(ctx, seat, w, standing); err != nil {
		return false, err
	}
	r.config.Tree.Pace(ctx)
	s, err := r.register(seat, i.Version, w, standing)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, registerWait)
	defer cancel()
	return r.routed(ctx, s.client), nil
}

// meterChange counts only what a session does not have yet.
func (r *Router) meterChange(ctx context.Context, seat Seat, w wishes, standing map[wire.FlightID]wire.Query) error {
	r.mu.Lock()
	filters, queries := w.weight(nil), len(standing)
	if s := r.sessions[seat]; s != nil {
		filters = w.weight(s.routes)
		for id := range s.standing {
			if _, kept := standing[id]; kept {
				queries--
			}
		}
	}
	r.mu.Unlock()
	m := r.meters.of(Party{Account: seat.Account})
	if err := m.filters.take(ctx, filters); err != nil {
		return err
	}
	return m.queries.take(ctx, queries)
}

// register leaves no new session behind if it fails, or its device would take that for
// the one that it asked for.
func (r *Router) register(seat Seat, version uint64, w wishes, standing map[wire.FlightID]wire.Query) (s *session, err error) {
	r.lock()
	defer r.unlock()
	if s = r.renew(seat); s == nil {
		if s, err = r.open(seat); err != nil {
			return nil, err
		}
		defer func() {
			if err != nil {
				r.close(s)
			}
		}()
	}
	if version < s.version {
		return s, nil
	}
	more := len(standing) - len(s.standing)
	if err := r.charge(seat, usage{standing: more}); err != nil {
		return s, err
	}
	if err := r.reroute(s.client, w); err != nil {
		_ = r.charge(seat, usage{standing: -more}) // It fitted before.
		return s, err
	}
	r.restand(s, standing)
	s.version = version
	return s, nil
}

func (r *Router) open(seat Seat) (*session, error) {
	if err := r.charge(seat, usage{sessions: 1}); err != nil {
		return nil, err
	}
	s := &session{queue: queue{buffered: &r.buffered}, opening: rand.Uint64() | 1, errands: map[uint64]chan wire.Response{}}
	s.client = r.join(seat, func(t wire.Tiding) {
		if !s.queue.add(t) {
			s.queue.missed++
		}
	})
	s.renewal = r.config.Clock().Add(wire.StandingRenewal)
	r.sessions[seat] = s
	return r.renew(seat), nil
}

// renew returns a session, if there is one, with a fresh lease.
func (r *Router) renew(seat Seat) *session {
	s := r.sessions[seat]
	if s != nil {
		s.until = r.config.Clock().Add(wire.SessionTerm)
	}
	return s
}

func (r *Router) close(s *session) {
	delete(r.sessions, s.seat)
	r.leave(s.client)
	_ = r.charge(s.seat, usage{sessions: -1, standing: -len(s.standing)}) // Less is never refused.
	s.queue.clear()
	for number := range s.errands {
		s.respond(wire.Response{Number: number, Declined: true})
	}
}

// Hangup serves [wire.Hangup].
func (r *Router) Hangup(_ context.Context, by Party, id wire.Session) (wire.Nothing, error) {
	r.lock()
	defer r.unlock()
	if s := r.sessions[Seat{Account: by.Account, ID: id}]; s != nil {
		r.close(s)
	}
	return wire.Nothing{}, nil
}

// tendSessions closes those that have lapsed, and renews the standing queries of the rest.
func (r *Router) tendSessions() {
	now := r.config.Clock()
	for _, s := range r.sessions {
		switch {
		case now.After(s.until):
			r.close(s)
		case now.After(s.renewal):
			s.renewal = now.Add(wire.StandingRenewal)
			for _, q := range s.standing {
				r.stand(s, q)
			}
		}
	}
}

// Poll serves [wire.Poll].
func (r *Router) Poll(ctx context.Context, by Party, p wire.PollRequest) (tidings wire.Tidings, err error) {
	seat := Seat{Account: by.Account, ID: p.Session}
	r.mu.Lock()
	s := r.renew(seat)
	if s != nil && p.After.Opening == s.opening {
		s.queue.dropTo(p.After.Count)
	}
	r.mu.Unlock()
	if s == nil {
		return tidings, errNoSession
	}
	if p.Busy {
		return wire.Tidings{Next: p.After}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, pollWait)
	defer cancel()
	r.await(ctx, &s.changed, func() bool {
		if r.sessions[seat] != s {
			err = errNoSession
		}
		tidings = s.queue.head()
		tidings.Next.Opening = s.opening
		// A device learns of an opening at once, so that it can tell when there is another.
		return err != nil || len(tidings.Items) > 0 || p.After.Opening != s.opening
	})
	return tidings, err
}
