package uatest

import (
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// TryMove is Relocate that agrees, and leaves the device wherever the account then is.
func (d *Device) TryMove(to *tatest.Server, link wire.JoinLink) error {
	moved, err := d.Relocate(d.Ctx, link, func(ua.Outlook) error { return nil })
	if err == nil {
		d.Agent, d.Server = moved, to
	}
	return err
}

// RelocateTo takes the account to a server, under a name that is new there.
func (d *Device) RelocateTo(to *tatest.Server, name keys.Name) {
	d.T.Helper()
	d.OK(d.TryMove(to, to.AddUser(name)))
}

// FollowTo takes a further device to the server that its account has moved to.
func (d *Device) FollowTo(to *tatest.Server) {
	d.T.Helper()
	check.Is(d.T, "a sync after the move", d.Sync(d.Ctx), ua.ErrMoved)
	d.Agent, d.Server = check.Must(d.Rejoin(d.Ctx))(d.T), to
	d.MustSync()
}
