package ua_test

import (
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// atEveryHome fails unless all of a target's homes have its terms.
func atEveryHome(d *uatest.Device, name string) {
	d.T.Helper()
	homes := check.Must(d.Canvass(d.Ctx, name))(d.T)
	if len(homes) == 0 || slices.ContainsFunc(homes, func(h wire.Heeding) bool { return h.Trouble != nil }) {
		d.T.Fatalf("the homes of %s say %+v", name, homes)
	}
}

func third(w *uatest.World, t *testing.T) *uatest.Device {
	c := tatest.Start(t, "c.example")
	tatest.Connect(w.A, c)
	tatest.Connect(w.B, c)
	return uatest.Join(t, c, c.AddUser("carol"))
}

func TestAnInviteWorksWithTheFirstHomeGone(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := third(w, t)
	invite := hosts(w.Bob, target.Room, "ops", ua.TargetOptions{Mirrors: []keys.Domain{"a.example"}})
	atEveryHome(w.Bob, "ops")
	w.B.Stop()
	check.Must(carol.Accept(carol.Ctx, check.Must(target.ParseInvite(invite.Link()))(t), ""))(t)
	carol.Deliver("Anyone?", "ops")
	carol.Has("ops", "Anyone?")
}

func TestAnOldInviteFollowsAMove(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := third(w, t)
	invite := hosts(w.Bob, target.Room, "ops", ua.TargetOptions{})
	check.Must(w.Bob.SetTarget("ops", target.Change{Home: "a.example"}))(t)
	atEveryHome(w.Bob, "ops")
	check.Equal(t, "the home", check.Must(carol.Accept(carol.Ctx, invite, ""))(t).Home, "a.example")
	w.Bob.Deliver("Moved", "ops")
	w.B.Stop()
	carol.Deliver("Found it", "ops")
	carol.Has("ops", "Moved", "Found it")
}
