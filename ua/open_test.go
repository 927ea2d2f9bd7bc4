package ua_test

import (
	"errors"
	"testing"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

func (d *device) opens(kind target.Kind, name string, audience target.Audience) ua.Target {
	d.t.Helper()
	made := must(d.NewTarget(kind, name, ua.TargetOptions{Audience: audience}))(d.t)
	d.sync()
	return made
}

func (d *device) finds(name string) bool {
	d.t.Helper()
	_, err := d.OpenInvite(d.ctx, name)
	if !errors.Is(err, wire.NotFound) {
		d.ok(err)
	}
	return err == nil
}

func TestAnOpenTargetGivesItsUsualRightsToItsAudience(t *testing.T) {
	w := newWorld(t)
	carol := join(t, w.b, w.b.AddUser("carol"))
	w.bob.opens(target.Room, "Ops", target.Colleagues)
	w.bob.opens(target.Blog, "notes", target.Anyone)
	w.bob.opens(target.Mailbox, "tips", target.Anyone)
	w.bob.opens(target.Room, "private", target.Invitees)
	for _, c := range []struct {
		who    *device
		name   string
		rights target.Rights
		shown  target.Audience
	}{
		{carol, "OPS", target.Rights{Post: true, Read: true}, target.Colleagues},
		{carol, "notes", target.Rights{Read: true}, target.Anyone},
		{w.alice, "notes@b.example", target.Rights{Read: true}, target.Anyone},
		{w.alice, "tips@B.example", target.Rights{Post: true}, target.Anyone},
	} {
		joined := must(c.who.Accept(c.who.ctx, must(c.who.OpenInvite(c.who.ctx, c.name))(t), ""))(t)
		equal(t, "rights in "+c.name, joined.Rights, c.rights)
		equal(t, "audience of "+c.name, joined.Terms.Audience, c.shown)
	}
	equal(t, "an outsider finds it", w.alice.finds("ops@b.example"), false)
	equal(t, "found at the wrong domain", w.alice.finds("notes"), false)
	equal(t, "a private one is found", carol.finds("private"), false)
}

func TestAnOpenNameIsItsOwnersUntilTheTargetEnds(t *testing.T) {
	w := newWorld(t)
	carol := join(t, w.b, w.b.AddUser("carol"))
	leadsTo := func() target.ID { return must(w.alice.OpenInvite(w.alice.ctx, "talk@b.example"))(t).Target }
	his, hers := w.bob.opens(target.Forum, "talk", target.Anyone), carol.opens(target.Forum, "Talk", target.Anyone)
	equal(t, "she is told", carol.warned("a colleague has an open target"), true)
	equal(t, "the target", leadsTo(), his.ID)
	carol.send("Mail goes on", w.alice.address())

	w.bob.ok(w.bob.CloseTarget("talk"))
	w.bob.sync()
	equal(t, "found once closed", w.alice.finds("talk@b.example"), false)
	carol.sync()
	equal(t, "the target", leadsTo(), hers.ID)

	must(w.bob.NewTarget(target.Room, "brief", ua.TargetOptions{Audience: target.Colleagues, ExpireAt: w.b.Now().Add(time.Hour)}))(t)
	w.bob.sync()
	equal(t, "found in time", carol.finds("brief"), true)
	w.b.Advance(2 * time.Hour)
	equal(t, "found once expired", carol.finds("brief"), false)
}

func TestAnOpenNameFollowsARotation(t *testing.T) {
	w := newWorld(t)
	w.bob.opens(target.Forum, "talk", target.Anyone)
	next := must(w.bob.Rotate(w.bob.ctx, "talk"))(t)
	w.bob.sync()
	equal(t, "the target", must(w.alice.OpenInvite(w.alice.ctx, "talk@b.example"))(t).Target, next.ID)
}
