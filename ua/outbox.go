package ua

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Delivery is how far one message has come towards one recipient.
type Delivery struct {
	Message tism.ID
	To      string
	Subject string
	Since   time.Time
	Status  wire.Status
	// Reason says why it failed or is waiting, with one of package wire's kinds.
	Reason error

	slot slot
}

func (d delivery) show() Delivery {
	shown := Delivery{Message: d.Message, To: d.To, Subject: d.Subject, Since: d.Slot.since().Std(), Status: d.Status, slot: d.Slot}
	if d.Reason != nil {
		shown.Reason = d.Reason
	}
	return shown
}

// Outgoing is a message that was sent, with a delivery for each recipient.
type Outgoing struct {
	ID         tism.ID
	Deliveries []Delivery
}

// Status returns that of the delivery which has done worst.
func (o Outgoing) Status() wire.Status {
	for _, status := range []wire.Status{wire.Failed, wire.Local, wire.Queued} {
		if slices.ContainsFunc(o.Deliveries, func(d Delivery) bool { return d.Status == status }) {
			return status
		}
	}
	return wire.Delivered
}

// Err returns the reasons of the deliveries that have failed, if any has.
func (o Outgoing) Err() error {
	var failures []error
	for _, d := range o.Deliveries {
		if d.Status == wire.Failed {
			failures = append(failures, fmt.Errorf("not delivered to %s: %w", d.To, d.Reason))
		}
	}
	return errors.Join(failures...)
}

// Outbox returns what is on its way, and what was settled in the last 30 days,
// from all of the user's devices, oldest message first.
func (a *Agent) Outbox() ([]Delivery, error) {
	return view(a, func(s *session) (all []Delivery, _ error) {
		for _, d := range deliveries.Scan(s.Tx, kv.Range{}) {
			if d.shown() {
				all = append(all, d.show())
			}
		}
		return all, nil
	})
}

// Unsent returns the deliveries that are on this device only.
func (a *Agent) Unsent() ([]Delivery, error) {
	return view(a, func(s *session) (all []Delivery, _ error) {
		for _, key := range unsent.Keys(s.Tx, kv.Range{}) {
			if d, _ := deliveries.Get(s.Tx, key); d.shown() {
				all = append(all, d.show())
			}
		}
		return all, nil
	})
}

// Await syncs until every delivery of a message is settled, and returns them as
// they then are. It warns of each new reason for which one is waiting.
func (a *Agent) Await(ctx context.Context, sent Outgoing) (Outgoing, error) {
	sent.Deliveries = slices.Clone(sent.Deliveries)
	told := map[string]bool{}
	look := func() (bool, error) {
		done, err := view(a, func(s *session) (bool, error) {
			for i, was := range sent.Deliveries {
				if d, ok := deliveries.Get(s.Tx, was.slot.key(was.Message)); ok {
					sent.Deliveries[i] = d.show()
				}
			}
			return !slices.ContainsFunc(sent.Deliveries, func(d Delivery) bool { return !d.Status.Settled() }), nil
		})
		for _, d := range sent.Deliveries {
			if waiting := fmt.Errorf("still waiting for %s: %w", d.To, d.Reason); d.Reason != nil && !d.Status.Settled() && !told[waiting.Error()] {
				told[waiting.Error()] = true
				a.warn(waiting)
			}
		}
		return done, err
	}
	done, err := look()
	if !done && err == nil {
		err = a.watch(ctx, look)
	}
	return sent, err
}

// Cancel stops what has not yet been delivered of the message whose ID starts
// with prefix, and returns all its deliveries. A post that is crossing to its
// home at that moment may still arrive, and is then shown as delivered.
func (a *Agent) Cancel(ctx context.Context, prefix string) (Outgoing, error) {
	var id tism.ID
	var handed []delivery
	err := a.update(func(s *session) (err error) {
		if id, err = s.findOutgoing(prefix); err != nil {
			return err
		}
		for _, d := range deliveries.Values(s.Tx, kv.Range{Prefix: id[:]}) {
			if d.shown() && !d.Status.Settled() && d.EntryID != (target.EntryID{}) {
				handed = append(handed, d)
			}
			if d.shown() && d.Status == wire.Local {
				s.holdBack(d, wire.Cancelled.Errorf("cancelled"))
			}
		}
		return nil
	})
	for _, d := range handed {
		if err == nil {
			err = a.recall(ctx, d)
		}
	}
	if err != nil {
		return Outgoing{}, err
	}
	return view(a, func(s *session) (Outgoing, error) {
		outgoing := Outgoing{ID: id}
		for _, d := range deliveries.Values(s.Tx, kv.Range{Prefix: id[:]}) {
			if d.shown() {
				outgoing.Deliveries = append(outgoing.Deliveries, d.show())
			}
		}
		return outgoing, nil
	})
}

// recall asks the agent to cancel a delivery. It may have even one that seems
// local, if its answer was lost.
func (a *Agent) recall(ctx context.Context, d delivery) error {
	outcome, err := wire.Cancel.Call(ctx, a.home, d.EntryID)
	if err != nil && d.Status == wire.Local {
		return nil //nolint:nilerr // If the agent has it after all, the next sync shows that.
	} else if err != nil {
		return err
	}
	return a.update(func(s *session) error { s.takeOutcome(d.note, outcome); return nil })
}

func (s *session) findOutgoing(prefix string) (tism.ID, error) {
	var found []tism.ID
	for _, key := range deliveries.Keys(s.Tx, kv.Range{}) {
		if id := tism.ID(key); hasPrefix(id.String(), prefix) {
			found = append(found, id)
		}
	}
	if len(found) == 0 {
		return tism.ID{}, wire.NotFound.Errorf("the outbox has no message with the id %.64q; `ums outbox` shows ids", prefix)
	}
	return unique(prefix, slices.Compact(found))
}
