package ua_test

import (
	"errors"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func opens(d *uatest.Device, kind target.Kind, name string, audience target.Audience) ua.Target {
	d.T.Helper()
	made := check.Must(d.NewTarget(kind, name, ua.TargetOptions{Audience: audience}))(d.T)
	d.MustSync()
	return made
}

func finds(d *uatest.Device, name string) bool {
	d.T.Helper()
	_, err := d.OpenInvite(d.Ctx, name)
	if !errors.Is(err, wire.NotFound) {
		d.OK(err)
	}
	return err == nil
}

func TestAnOpenTargetGivesItsUsualRightsToItsAudience(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.B, w.B.AddUser("carol"))
	opens(w.Bob, target.Room, "Ops", target.Colleagues)
	opens(w.Bob, target.Blog, "notes", target.Anyone)
	opens(w.Bob, target.Mailbox, "tips", target.Anyone)
	opens(w.Bob, target.Room, "private", target.Invitees)
	for _, c := range []struct {
		who    *uatest.Device
		name   string
		rights target.Rights
		shown  target.Audience
	}{
		{carol, "OPS", target.Rights{Post: true, Read: true}, target.Colleagues},
		{carol, "notes", target.Rights{Read: true}, target.Anyone},
		{w.Alice, "notes@b.example", target.Rights{Read: true}, target.Anyone},
		{w.Alice, "tips@B.example", target.Rights{Post: true}, target.Anyone},
	} {
		joined := check.Must(c.who.Accept(c.who.Ctx, check.Must(c.who.OpenInvite(c.who.Ctx, c.name))(t), ""))(t)
		check.Equal(t, "rights in "+c.name, joined.Rights, c.rights)
		check.Equal(t, "audience of "+c.name, joined.Terms.Audience, c.shown)
	}
	check.Equal(t, "an outsider finds it", finds(w.Alice, "ops@b.example"), false)
	check.Equal(t, "found at the wrong domain", finds(w.Alice, "notes"), false)
	check.Equal(t, "a private one is found", finds(carol, "private"), false)
}

func TestAnOpenNameIsItsOwnersUntilTheTargetEnds(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.B, w.B.AddUser("carol"))
	leadsTo := func() target.ID { return check.Must(w.Alice.OpenInvite(w.Alice.Ctx, "talk@b.example"))(t).Target }
	his, hers := opens(w.Bob, target.Forum, "talk", target.Anyone), opens(carol, target.Forum, "Talk", target.Anyone)
	check.Equal(t, "she is told", carol.Warned("a colleague has an open target"), true)
	check.Equal(t, "the target", leadsTo(), his.ID)
	carol.Deliver("Mail goes on", w.Alice.Addr())

	w.Bob.OK(w.Bob.CloseTarget("talk"))
	w.Bob.MustSync()
	check.Equal(t, "found once closed", finds(w.Alice, "talk@b.example"), false)
	carol.MustSync()
	check.Equal(t, "the target", leadsTo(), hers.ID)

	check.Must(w.Bob.NewTarget(target.Room, "brief", ua.TargetOptions{Audience: target.Colleagues, ExpireAt: w.B.Now().Add(time.Hour)}))(t)
	w.Bob.MustSync()
	check.Equal(t, "found in time", finds(carol, "brief"), true)
	w.B.Advance(2 * time.Hour)
	check.Equal(t, "found once expired", finds(carol, "brief"), false)
}

func TestAnOpenNameFollowsARotation(t *testing.T) {
	w := uatest.NewWorld(t)
	opens(w.Bob, target.Forum, "talk", target.Anyone)
	next := check.Must(w.Bob.Rotate(w.Bob.Ctx, "talk"))(t)
	w.Bob.MustSync()
	check.Equal(t, "the target", check.Must(w.Alice.OpenInvite(w.Alice.Ctx, "talk@b.example"))(t).Target, next.ID)
}
