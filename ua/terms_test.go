package ua_test

import (
	"slices"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// atEveryHome fails unless all of a target's homes have its terms.
func (d *device) atEveryHome(name string) {
	d.t.Helper()
	homes := must(d.Canvass(d.ctx, name))(d.t)
	if len(homes) == 0 || slices.ContainsFunc(homes, func(h wire.Heeding) bool { return h.Trouble != nil }) {
		d.t.Fatalf("the homes of %s say %+v", name, homes)
	}
}

func (w *world) third(t *testing.T) *device {
	c := tatest.Start(t, "c.example")
	tatest.Connect(w.a, c)
	tatest.Connect(w.b, c)
	return join(t, c, c.AddUser("carol"))
}

func TestAnInviteWorksWithTheFirstHomeGone(t *testing.T) {
	w := newWorld(t)
	carol := w.third(t)
	invite := w.bob.hosts(target.Room, "ops", ua.TargetOptions{Mirrors: []keys.Domain{"a.example"}})
	w.bob.atEveryHome("ops")
	w.b.Stop()
	must(carol.Accept(carol.ctx, must(target.ParseInvite(invite.Link()))(t), ""))(t)
	carol.send("Anyone?", "ops")
	carol.has("ops", "Anyone?")
}

func TestAnOldInviteFollowsAMove(t *testing.T) {
	w := newWorld(t)
	carol := w.third(t)
	invite := w.bob.hosts(target.Room, "ops", ua.TargetOptions{})
	must(w.bob.SetTarget("ops", target.Change{Home: "a.example"}))(t)
	w.bob.atEveryHome("ops")
	equal(t, "the home", must(carol.Accept(carol.ctx, invite, ""))(t).Home, "a.example")
	w.bob.send("Moved", "ops")
	w.b.Stop()
	carol.send("Found it", "ops")
	carol.has("ops", "Moved", "Found it")
}
