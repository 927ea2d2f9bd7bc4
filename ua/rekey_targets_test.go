package ua_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAnOwnersTargetsAreRotatedWithTheirKeys(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	alice := w.Alice
	check.Must(alice.NewTarget(target.Forum, "square", ua.TargetOptions{}))(t)
	check.Must(alice.NewTarget(target.Mailbox, "shut", ua.TargetOptions{}))(t)
	alice.OK(alice.CloseTarget("shut"))
	alice.MustSync()
	stolen := alice.Another()
	rotateOut(alice, stolen)
	rotated := check.Must(alice.Targets())(t)
	for _, each := range rotated {
		check.Equal(t, "the stolen device has the keys of "+each.Name, stolen.Holds(each.ID), each.Name == "shut")
	}
	rotateOut(alice, stolen)
	for i, each := range check.Must(alice.Targets())(t) {
		check.Equal(t, "after a repeat, "+each.Name, each.ID, rotated[i].ID)
	}

	alice.Deliver("a2", "plans")
	w.Bob.Deliver("b2", "plans")
	for _, d := range []*uatest.Device{alice, w.Bob, w.carol, alice.Recovered()} {
		comesToRead(d, "a1", "b1", "c1", "a2", "b2")
		for _, m := range d.MustList("plans") {
			check.Equal(t, "trust in "+m.Subject, m.Trust, ua.Verified)
		}
	}
}

func TestAMemberWhoRotatesIsToldWhomToAsk(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	stolen := w.Bob.Another()
	rotateOut(w.Bob, stolen)
	check.Same(t, "exposed", check.Must(w.Bob.Exposed())(t), []ua.Exposure{{Name: "plans", Owner: w.Alice.Address()}})

	next := check.Must(w.Alice.Rotate(w.Alice.Ctx, "plans"))(t)
	w.Alice.Deliver("a2", "plans")
	comesToRead(w.Bob, "a1", "b1", "c1", "a2")
	check.Equal(t, "bob has the successor", w.Bob.Holds(next.ID), true)
}

func TestAHandoverToTheOldKeysIsStillTaken(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	stolen := w.Bob.Another()
	w.Peering.Cut()
	check.Must(w.Alice.Rotate(w.Alice.Ctx, "plans"))(t)
	rotateOut(w.Bob, stolen)
	w.Peering.Heal()
	w.Alice.Deliver("a2", "plans")
	check.Eventually(t, "bob has the successor", func() bool {
		w.Alice.MustSync()
		w.Bob.MustSync()
		return len(w.Bob.MustList("plans")) == 4
	})
}
