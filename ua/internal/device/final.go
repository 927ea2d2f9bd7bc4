package device

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// PullFrom sets aside what one home's list of the user's own target has, and this
// device's lacks.
func (d *Device) PullFrom(ctx context.Context, t *target.Access, home keys.Domain) error {
	listing := wire.Listing{Target: t.ID}
	if home != d.Self.Domain() {
		grant, err := t.Grant(d.Self.Agent.Key, d.Self.Now().Add(grantTerm))
		if err != nil {
			return err
		}
		listing.Grant, listing.Through, listing.At = &grant, true, home
	}
	_, err := d.pullListing(ctx, t, listing)
	return err
}

// Unite gives this device and its agent the same list of the user's own target:
// all that either has, or has set aside.
func (d *Device) Unite(ctx context.Context, t *target.Access) error {
	if err := d.CatchUp(ctx); err != nil {
		return err
	}
	if err := d.reconcile(ctx, t); err != nil {
		return err
	}
	return d.openAll(ctx)
}
