package ua

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/outbox"
)

// Delivery is how far one message has come towards one recipient.
type Delivery struct {
	Message tism.ID
	To      string
	// Subject is the message's, or else the start of its text.
	Subject string
	Since   time.Time
	Status  wire.Status
	// Reason says why it failed or is waiting, with one of package wire's kinds.
	Reason error
	// Internet says that it goes as ordinary mail, unsealed beyond the server.
	Internet bool

	ref outbox.Ref
}

// showDeliveries describes those that the user asked for.
func showDeliveries(all ...outbox.Delivery) (shown []Delivery) {
	for _, d := range all {
		each := Delivery{Message: d.Message, To: d.To, Subject: d.Subject, Since: d.Slot.Since().Std(), Status: d.Status, Internet: d.Internet, ref: d.Ref}
		if d.Reason != nil {
			each.Reason = d.Reason
		}
		if d.Shown() {
			shown = append(shown, each)
		}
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

// Outbox yields what is on its way, and what was settled in the last 30 days,
// from all of the user's devices, oldest message first. An error ends the list.
func (a *Agent) Outbox() iter.Seq2[Delivery, error] {
	return func(yield func(Delivery, error) bool) {
		for after := (outbox.Ref{}); ; {
			page, err := peek(a, func(s session) []outbox.Delivery { return s.DeliveriesAfter(after) })
			if err != nil {
				yield(Delivery{}, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
			for _, d := range showDeliveries(page...) {
				if !yield(d, nil) {
					return
				}
			}
			after = page[len(page)-1].Ref
		}
	}
}

// Unsent returns the deliveries that are on this device only.
func (a *Agent) Unsent() ([]Delivery, error) {
	return peek(a, func(s session) (all []Delivery) {
		for d := range s.Unsent() {
			all = append(all, showDeliveries(d)...)
		}
		return all
	})
}

// Await syncs until every delivery of a message is settled, and returns them as
// they then are. It warns of each reason for which one is waiting.
func (a *Agent) Await(ctx context.Context, sent Outgoing) (Outgoing, error) {
	look := func() (done bool, _ error) {
		now, err := view(a, func(s session) (Outgoing, error) { return s.refresh(sent) })
		if err != nil {
			return false, err
		}
		sent, done = now, true
		for _, d := range sent.Deliveries {
			done = done && d.Status.Settled()
			if d.Reason != nil && !d.Status.Settled() {
				a.device.Warn(fmt.Errorf("still waiting for %s: %w", d.To, d.Reason))
			}
		}
		return done, nil
	}
	done, err := look()
	if !done && err == nil {
		err = a.device.Watch(ctx, look)
	}
	return sent, err
}

func (s session) refresh(sent Outgoing) (Outgoing, error) {
	now := Outgoing{ID: sent.ID}
	for _, was := range sent.Deliveries {
		if was.ref == (outbox.Ref{}) { // It went to a live target.
			now.Deliveries = append(now.Deliveries, was)
			continue
		}
		d, ok := s.Delivery(was.ref)
		if was.ref.Slot == (outbox.Slot{}) { // An owner's removal is a chore, and no delivery.
			if !s.HasChores() {
				was.Status, was.Reason = wire.Delivered, nil
			}
			now.Deliveries = append(now.Deliveries, was)
			continue
		} else if !ok {
			return sent, notInOutbox(sent.ID.String())
		}
		now.Deliveries = append(now.Deliveries, showDeliveries(d)...)
	}
	return now, nil
}

func notInOutbox(prefix string) error {
	return wire.NotFound.Errorf("the outbox has no message with the id %.64q; `ums outbox` shows ids", prefix)
}

// Cancel stops what has not yet been delivered of the message whose ID starts
// with prefix, and returns all its deliveries. A post that is crossing to its
// home at that moment may still arrive, and is then shown as delivered.
func (a *Agent) Cancel(ctx context.Context, prefix string) (Outgoing, error) {
	id, err := a.findOutgoing(prefix)
	if err != nil {
		return Outgoing{}, err
	}
	var open []outbox.Delivery
	err = a.apply(func(s session) {
		open = slices.DeleteFunc(s.Deliveries(id), func(d outbox.Delivery) bool { return !d.Shown() || d.Status.Settled() })
		for _, d := range open {
			s.HoldBack(d.Ref, wire.Cancelled.Errorf("cancelled"))
		}
	})
	for _, d := range open {
		if err == nil && d.EntryID != (target.EntryID{}) {
			err = a.recall(ctx, d)
		}
	}
	if err != nil {
		return Outgoing{}, err
	}
	return peek(a, func(s session) Outgoing { return Outgoing{id, showDeliveries(s.Deliveries(id)...)} })
}

// recall asks the agent to cancel a delivery. It may have even one that seems
// local, if its answer was lost; should it be out of reach, a later sync tells.
func (a *Agent) recall(ctx context.Context, d outbox.Delivery) error {
	switch outcome, err := wire.Cancel.Call(ctx, a.device.Home, d.EntryID); {
	case err == nil:
		return a.apply(func(s session) { s.TakeOutcome(d.Note, outcome) })
	case d.Status != wire.Local:
		return err
	}
	return nil
}

func (a *Agent) findOutgoing(prefix string) (tism.ID, error) {
	var found []tism.ID
	for d, err := range a.Outbox() {
		if err != nil {
			return tism.ID{}, err
		}
		if strings.HasPrefix(d.Message.String(), strings.ToLower(prefix)) {
			found = append(found, d.Message)
		}
	}
	if len(found) == 0 {
		return tism.ID{}, notInOutbox(prefix)
	}
	return unique(prefix, slices.Compact(found))
}
