package routed

import (
	"context"
	"crypto/rand"

	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/device"
)

// Publish sends an event to the subscriptions that it matches now. It returns once the
// user's server has taken it.
func Publish(ctx context.Context, d *device.Device, attrs filter.Attrs) error {
	if err := attrs.Check(); err != nil {
		return wire.Invalid.Wrap(err)
	}
	event := wire.Publication{Attrs: attrs}
	rand.Read(event.ID[:])
	_, err := wire.Emit.Call(ctx, d.Home, event)
	return err
}

// Events holds a session with one subscription. It calls ready once that is routed, and
// then each for every event, until ctx ends or either fails.
func Events(ctx context.Context, d *device.Device, f filter.Filter, ready func() error, each func(filter.Attrs) error) error {
	s, err := Open(ctx, d)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.Subscribe(ctx, f); err != nil {
		return err
	}
	for err = ready(); err == nil; {
		var arrival Arrival
		if arrival, err = s.Next(ctx); arrival.Event != nil && arrival.Event.Attrs.Check() == nil && f.Match(arrival.Event.Attrs) {
			err = each(arrival.Event.Attrs)
		}
	}
	return err
}
