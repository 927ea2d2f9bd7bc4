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
