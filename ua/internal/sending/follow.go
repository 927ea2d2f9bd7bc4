package sending

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
)

// Outbox yields the deliveries that the user asked for, oldest message first.
func Outbox(d *device.Device) iter.Seq2[Delivery, error] {
	return func(yield func(Delivery, error) bool) {
		for after := (outbox.Ref{}); ; {
			page, err := device.Peek(d, func(s device.Tx) []outbox.Delivery { return s.DeliveriesAfter(after) })
			if err != nil {
				yield(Delivery{}, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
			for _, each := range Show(page...) {
				if !yield(each, nil) {
					return
				}
			}
			after = page[len(page)-1].Ref
		}
	}
}

// Await syncs until every delivery of a message is settled.
func Await(ctx context.Context, d *device.Device, sent Outgoing) (Outgoing, error) {
	look := func() (done bool, _ error) {
		now, err := Track(d, sent)
		if err != nil {
			return false, err
		}
		sent, done = now, true
		for _, each := range sent.Deliveries {
			done = done && each.Status.Settled()
			if each.Reason != nil && !each.Status.Settled() {
				d.Warn(fmt.Errorf("still waiting for %s: %w", each.To, each.Reason))
			}
		}
		return done, nil
	}
	if !slices.ContainsFunc(sent.Deliveries, func(each Delivery) bool { return each.Status != wire.Delivered }) {
		return sent, nil
	}
	done, err := look()
	if !done && err == nil {
		err = d.Watch(ctx, look)
	}
	return sent, err
}

// Expect takes in the receipts of some messages for as long as those keep coming, and
// updates the messages.
func Expect(ctx context.Context, d *device.Device, sent []Outgoing) error {
	var queued []*Delivery
	var posts []target.EntryID
	for _, o := range sent {
		for i, each := range o.Deliveries {
			if each.Status == wire.Queued {
				queued, posts = append(queued, &o.Deliveries[i]), append(posts, each.entry)
			}
		}
	}
	if len(posts) == 0 {
		return nil
	}
	receipts := d.Receipts(ctx, posts)
	var delivered []*Delivery
	err := d.Apply(func(s device.Tx) {
		for i, receipt := range receipts {
			if s.TakeReceipt(queued[i].ref, receipt) {
				delivered = append(delivered, queued[i])
			}
		}
	})
	for i := 0; i < len(delivered) && err == nil; i++ {
		delivered[i].Status, delivered[i].Reason = wire.Delivered, nil
	}
	return err
}

// Track returns a message's deliveries as they stand on this device.
func Track(d *device.Device, sent Outgoing) (Outgoing, error) {
	return device.View(d, func(s device.Tx) (Outgoing, error) { return refresh(s, sent) })
}

func refresh(s device.Tx, sent Outgoing) (Outgoing, error) {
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
		now.Deliveries = append(now.Deliveries, Show(d)...)
	}
	return now, nil
}

func notInOutbox(prefix string) error {
	return wire.NotFound.Errorf("the outbox has no message with the id %.64q; `ums outbox` shows ids", prefix)
}
