package sending

import (
	"context"
	"slices"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/shelf"
)

// Cancel stops what has yet to be delivered of the message whose ID starts with prefix.
func Cancel(ctx context.Context, d *device.Device, prefix string) (Outgoing, error) {
	id, err := findOutgoing(d, prefix)
	if err != nil {
		return Outgoing{}, err
	}
	var open []outbox.Delivery
	err = d.Apply(func(s device.Tx) {
		open = slices.DeleteFunc(s.Deliveries(id), func(each outbox.Delivery) bool { return !each.Shown() || each.Status.Settled() })
		for _, each := range open {
			s.HoldBack(each.Ref, wire.Cancelled.Errorf("cancelled"))
		}
	})
	for _, each := range open {
		if err == nil && each.EntryID != (target.EntryID{}) {
			err = recall(ctx, d, each)
		}
	}
	if err != nil {
		return Outgoing{}, err
	}
	return device.Peek(d, func(s device.Tx) Outgoing { return Outgoing{id, Show(s.Deliveries(id)...)} })
}

// recall asks the agent to cancel a delivery. It may have even one that seems
// local, if its answer was lost; should it be out of reach, a later sync tells.
func recall(ctx context.Context, d *device.Device, post outbox.Delivery) error {
	switch outcome, err := wire.Cancel.Call(ctx, d.Home, post.EntryID); {
	case err == nil:
		return d.Apply(func(s device.Tx) { s.TakeOutcome(post.Note, outcome) })
	case post.Status != wire.Local:
		return err
	}
	return nil
}

func findOutgoing(d *device.Device, prefix string) (tism.ID, error) {
	var found []tism.ID
	for each, err := range Outbox(d) {
		if err != nil {
			return tism.ID{}, err
		}
		if strings.HasPrefix(each.Message.String(), strings.ToLower(prefix)) {
			found = append(found, each.Message)
		}
	}
	if len(found) == 0 {
		return tism.ID{}, notInOutbox(prefix)
	}
	return shelf.Unique(prefix, slices.Compact(found))
}
