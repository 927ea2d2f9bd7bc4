package uatest

import (
	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// Host makes a target, and has guests accept its usual invite.
func (d *Device) Host(kind target.Kind, name string, options ua.TargetOptions, guests ...*Device) target.Invite {
	d.T.Helper()
	check.Must(d.NewTarget(kind, name, options))(d.T)
	invite := check.Must(d.Invite(d.Ctx, name, target.Rights{}))(d.T)
	for _, guest := range guests {
		check.Must(guest.Accept(guest.Ctx, invite, ""))(d.T)
	}
	return invite
}

// Convene is [Device.Host], after which each guest syncs.
func (d *Device) Convene(kind target.Kind, name string, options ua.TargetOptions, guests ...*Device) target.Invite {
	d.T.Helper()
	invite := d.Host(kind, name, options, guests...)
	for _, guest := range guests {
		guest.MustSync()
	}
	return invite
}

// MustSay posts a line for each text.
func (d *Device) MustSay(in string, texts ...string) []ua.Post {
	d.T.Helper()
	lines := make([]ua.Line, len(texts))
	for i, text := range texts {
		lines[i].Text = text
	}
	return check.Must(d.Say(d.Ctx, in, lines...))(d.T)
}
