package ua_test

import (
	"testing"

	"example.org/ums/ta/tatest"
	"example.org/ums/target"
	"example.org/ums/ua"
)

func TestAnOwnersTargetsAreRotatedWithTheirKeys(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	alice := w.alice
	must(alice.NewTarget(target.Forum, "square", ua.TargetOptions{}))(t)
	must(alice.NewTarget(target.Mailbox, "shut", ua.TargetOptions{}))(t)
	alice.ok(alice.CloseTarget("shut"))
	alice.sync()
	stolen := alice.another()
	alice.rotateOut(stolen)
	rotated := must(alice.Targets())(t)
	for _, each := range rotated {
		equal(t, "the stolen device has the keys of "+each.Name, stolen.Holds(each.ID), each.Name == "shut")
	}
	alice.rotateOut(stolen)
	for i, each := range must(alice.Targets())(t) {
		equal(t, "after a repeat, "+each.Name, each.ID, rotated[i].ID)
	}

	alice.send("a2", "plans")
	w.bob.send("b2", "plans")
	for _, d := range []*device{alice, w.bob, w.carol, alice.recovered()} {
		d.comesToHave("a1", "b1", "c1", "a2", "b2")
		for _, m := range d.list("plans") {
			equal(t, "trust in "+m.Subject, m.Trust, ua.Verified)
		}
	}
}

func TestAMemberWhoRotatesIsToldWhomToAsk(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	stolen := w.bob.another()
	w.bob.rotateOut(stolen)
	same(t, "exposed", must(w.bob.Exposed())(t), []ua.Exposure{{Name: "plans", Owner: w.alice.Address()}})

	next := must(w.alice.Rotate(w.alice.ctx, "plans"))(t)
	w.alice.send("a2", "plans")
	w.bob.comesToHave("a1", "b1", "c1", "a2")
	equal(t, "bob has the successor", w.bob.Holds(next.ID), true)
}

func TestAHandoverToTheOldKeysIsStillTaken(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	stolen := w.bob.another()
	w.peering.Cut()
	must(w.alice.Rotate(w.alice.ctx, "plans"))(t)
	w.bob.rotateOut(stolen)
	w.peering.Heal()
	w.alice.send("a2", "plans")
	tatest.Eventually(t, "bob has the successor", func() bool {
		w.alice.sync()
		w.bob.sync()
		return len(w.bob.list("plans")) == 4
	})
}
