package routed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/replica"
)

// retryEvery is the pause after a failure to reach the server.
const retryEvery = 500 * time.Millisecond

// The warnings of a session.
var (
	ErrBehind      = errors.New("this device fell behind, and missed some events or queries")
	ErrInterrupted = errors.New("the server restarted or lost touch with this device, which may have missed events or queries meanwhile")
)

// Arrival has one of its fields.
type Arrival struct {
	Event   *wire.Publication
	Query   *wire.Query
	Message *Message
	// Ended names a standing query that its asker has taken back.
	Ended *wire.FlightID
}

// Next waits for what comes next. Each [Message] needs a response.
func (s *Session) Next(ctx context.Context) (Arrival, error) {
	select {
	case arrival := <-s.arrivals:
		return arrival, nil
	case <-ctx.Done():
		return Arrival{}, ctx.Err()
	case <-s.life.Done():
		return Arrival{}, context.Cause(s.life)
	}
}

// poll keeps the session alive, until ctx ends, the server refuses it for good, or the account moves.
func (s *Session) poll(ctx context.Context) error {
	var last wire.Tidings
	for ctx.Err() == nil {
		tidings, err := s.fetch(ctx, last.Next)
		switch {
		case ctx.Err() != nil:
		case wire.Final(err), errors.Is(err, replica.ErrMoved):
			return err
		case err != nil:
			s.device.Warn(fmt.Errorf("cut off from the router, and trying again: %w", err))
			select {
			case <-ctx.Done():
			case <-time.After(retryEvery):
			}
		default:
			s.warnOfGaps(last, tidings)
			s.handOver(ctx, tidings)
			last = wire.Tidings{Next: tidings.Next, Missed: tidings.Missed}
		}
	}
	return ctx.Err()
}

// fetch registers again if the server has lost the session, or the last change of it.
func (s *Session) fetch(ctx context.Context, after wire.Bookmark) (wire.Tidings, error) {
	for {
		tidings, err := wire.Poll.Call(ctx, s.device.Home, wire.PollRequest{Session: s.id, After: after})
		if err == nil && s.unsent.Swap(false) {
			_, failure := s.register(ctx)
			s.unsent.CompareAndSwap(false, failure != nil && !wire.Final(failure))
		}
		if !errors.Is(err, wire.NotFound) {
			return tidings, err
		}
		if _, err := s.register(ctx); err != nil {
			return tidings, err
		}
	}
}

func (s *Session) warnOfGaps(last, next wire.Tidings) {
	if last.Next.Opening != 0 && last.Next.Opening != next.Next.Opening {
		s.device.Warn(ErrInterrupted)
		last.Missed = 0
	}
	if next.Missed > last.Missed {
		s.device.Warn(ErrBehind)
	}
}

// handOver waits for Next to take each item, and renews the session meanwhile.
func (s *Session) handOver(ctx context.Context, tidings wire.Tidings) {
	renewal := time.NewTicker(wire.SessionTerm / 4)
	defer renewal.Stop()
	for items := tidings.Items; len(items) > 0; {
		arrival := Arrival{Event: items[0].Event, Query: items[0].Query, Ended: items[0].Ended}
		if r := items[0].Relayed; r != nil {
			arrival.Message = &Message{From: r.From, Sealed: r.Sealed, session: s, number: r.Number}
		}
		select {
		case s.arrivals <- arrival:
			items = items[1:]
		case <-renewal.C:
			// The next poll meets the same failure, and mends it.
			_, _ = wire.Poll.Call(ctx, s.device.Home, wire.PollRequest{Session: s.id, After: tidings.Next, Busy: true})
		case <-ctx.Done():
			return
		}
	}
}
