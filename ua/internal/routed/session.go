// Package routed is a device's side of the router: events, queries, and sealed
// bytes that are relayed along trails.
//
// [Open] a session, say what it wants, and call [Session.Next]. A session outlasts
// outages and restarts of the server, and registers again by itself. While the
// server has it, what comes for it arrives once and in order; the device warns of
// anything missed. [Publish] and [Relay] need no session.
package routed

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/device"
)

// ErrClosed is what a session says after Close.
var ErrClosed = errors.New("the session with the router is closed")

// Session is safe for concurrent use.
type Session struct {
	device   *device.Device
	id       wire.Session
	arrivals chan Arrival

	life    context.Context // ends at Close, or when the server refuses the device for good
	end     context.CancelCauseFunc
	polling sync.WaitGroup
	closing sync.Once

	changing sync.Mutex // held throughout a change of interests
	mu       sync.Mutex // guards interests
	// interests is replaced, never written through.
	interests wire.Interests
	// unsent is set while the server may not have heard of a change.
	unsent atomic.Bool
}

// Open opens a session, which lasts until Close whatever becomes of ctx. It fails if
// the server cannot be reached now.
func Open(ctx context.Context, d *device.Device) (*Session, error) {
	s := &Session{device: d, arrivals: make(chan Arrival)}
	rand.Read(s.id[:])
	s.interests.Session = s.id
	if _, err := s.register(ctx); err != nil {
		return nil, err
	}
	s.life, s.end = context.WithCancelCause(context.WithoutCancel(ctx))
	s.polling.Go(func() { s.end(s.poll(s.life)) })
	return s, nil
}

// Close withdraws all that the session asked for. What was relayed to it and has had
// no response goes to the account, or is refused.
func (s *Session) Close() {
	s.closing.Do(func() {
		s.end(ErrClosed)
		s.polling.Wait()
		const patience = 5 * time.Second
		ctx, cancel := context.WithTimeout(context.WithoutCancel(s.life), patience)
		defer cancel()
		_, _ = wire.Hangup.Call(ctx, s.device.Home, s.id) // Failing that, it lapses.
	})
}

// Subscribe replaces the session's subscriptions, and returns once the whole tree
// routes events to them. An event that matches several comes once.
func (s *Session) Subscribe(ctx context.Context, filters ...filter.Filter) error {
	return s.change(ctx, func(i *wire.Interests) { i.Subscriptions = slices.Clone(filters) })
}

// Offer replaces the session's offers, and returns once the whole tree routes
// queries to them. A query that reaches both an old offer and a new one is not missed.
func (s *Session) Offer(ctx context.Context, filters ...filter.Filter) error {
	return s.change(ctx, func(i *wire.Interests) { i.Offers = slices.Clone(filters) })
}

// Ask sends a query, for which the server lays a trail back to this session. One that
// is standing lasts as long as the session. The caller chooses the ID, at random.
func (s *Session) Ask(ctx context.Context, q wire.Query) error {
	if q.Standing {
		return s.change(ctx, func(i *wire.Interests) { i.Standing = append(slices.Clip(i.Standing), q) })
	}
	inquiry := wire.Inquiry{Session: s.id, Query: q}
	_, err := wire.Inquire.Call(ctx, s.device.Home, inquiry)
	if errors.Is(err, wire.NotFound) && s.life.Err() == nil {
		if _, err = s.register(ctx); err == nil {
			_, err = wire.Inquire.Call(ctx, s.device.Home, inquiry)
		}
	}
	return err
}

// change is undone if the server refuses it. After any other failure it stands, and
// is registered when the server can be reached.
func (s *Session) change(ctx context.Context, edit func(*wire.Interests)) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	before := s.wanted()
	after := before
	edit(&after)
	s.want(after)
	for s.life.Err() == nil {
		routed, err := s.register(ctx)
		if _, refused := errors.AsType[*wire.Error](err); refused {
			s.want(before)
		}
		if err != nil {
			s.unsent.Store(true)
		}
		if routed || err != nil {
			return err
		}
	}
	return context.Cause(s.life)
}

func (s *Session) wanted() wire.Interests {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.interests
}

func (s *Session) want(interests wire.Interests) {
	s.mu.Lock()
	defer s.mu.Unlock()
	interests.Version = s.interests.Version + 1
	s.interests = interests
}

func (s *Session) register(ctx context.Context) (routed bool, err error) {
	return wire.Register.Call(ctx, s.device.Home, s.wanted())
}
