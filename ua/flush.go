package ua

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
)

// giveUp is how long a message waits in the outbox for a way to its recipient,
// counting only if the user's own agent can be asked at the end of it.
const giveUp = 5 * 24 * time.Hour

// flushMode says whether the caller holds the lock on uploads. Without it, a
// large message is passed over while another process is uploading.
type flushMode bool

const (
	background flushMode = false
	uploader   flushMode = true
)

// Flush hands the target agent whatever this device has for it. What the agent
// cannot take yet stays in the outbox, with the reason.
func (a *Agent) Flush(ctx context.Context) error {
	_, err := a.flush(ctx, background)
	return err
}

// flush reports whether the agent took any delivery.
func (a *Agent) flush(ctx context.Context, mode flushMode) (bool, error) {
	if err := a.findWays(ctx); err != nil {
		return false, err
	}
	return a.hand(ctx, mode)
}

// findWays looks again for the recipients of deliveries that have no entry yet.
func (a *Agent) findWays(ctx context.Context) error {
	lost, err := view(a, func(s *session) (lost []delivery, _ error) {
		for _, key := range unsent.Keys(s.Tx, kv.Range{}) {
			if d, _ := deliveries.Get(s.Tx, key); d.Entry == nil {
				lost = append(lost, d)
			}
		}
		return lost, nil
	})
	if err != nil || len(lost) == 0 {
		return err
	}
	var sought []recipient
	for _, d := range lost {
		if !slices.Contains(sought, d.recipient()) {
			sought = append(sought, d.recipient())
		}
	}
	failures := a.lookUpAll(ctx, sought)
	for _, err := range failures {
		if errors.Is(err, ErrOffline) || ctx.Err() != nil {
			return err
		}
	}
	return a.update(func(s *session) error {
		for _, was := range lost {
			if d, _ := deliveries.Get(s.Tx, was.key()); d.Status == wire.Local && d.Entry == nil {
				s.retryWay(d, failures[d.recipient()])
			}
		}
		return nil
	})
}

func (s *session) retryWay(d delivery, failure error) {
	if !hopeless(failure) {
		t, _ := tisms.Get(s.Tx, d.Message[:])
		if s.address(&d, &t); d.Entry != nil {
			s.saveDelivery(d)
			return
		}
	}
	if failure == nil {
		return
	}
	if !wire.Final(failure) && s.state.Now.Sub(d.Slot.since()) > giveUp {
		failure = wire.Expired.Errorf("no way to the recipient in five days of trying; last, %v", failure)
	}
	s.holdBack(d, failure)
}

// holdBack records why a delivery has not left this device, and fails it if
// that is for good.
func (s *session) holdBack(d delivery, why error) {
	reason := wire.AsError(why)
	if d.Reason != nil && *d.Reason == *reason && !wire.Final(why) {
		return
	}
	if d.Reason = reason; wire.Final(why) {
		d.Status = wire.Failed
		s.notify(d.note, reason, s.state.Now)
	}
	s.saveDelivery(d)
}
