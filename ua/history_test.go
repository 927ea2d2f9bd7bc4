package ua_test

import (
	"errors"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// goOn rotates "plans", and posts to the successor.
func goOn(d *uatest.Device, subject string, kick ...keys.Address) {
	d.T.Helper()
	check.Must(d.Kick(d.Ctx, "plans", kick...))(d.T)
	d.Deliver(subject, "plans")
}

func leave(d *uatest.Device) {
	d.T.Helper()
	check.Must(d.Leave(d.Ctx, "plans"))(d.T)
	d.MustSync()
}

// offer has an heir consent to take over "plans". The owner has yet to hear of that.
func offer(d *uatest.Device, heir *uatest.Device) {
	d.T.Helper()
	d.OK(d.Transfer(d.Ctx, "plans", heir.Address()))
	check.Eventually(d.T, "the heir has the offer", func() bool { return heir.TakeOver(heir.Ctx, "plans") == nil })
	check.Eventually(d.T, "the consent is delivered", func() bool {
		heir.MustSync()
		return tatest.Operate(heir.Server, wire.Report, wire.Nothing{}).Queued == 0
	})
}

func comesToOwn(d *uatest.Device, from *uatest.Device) {
	d.T.Helper()
	check.Eventually(d.T, d.Addr()+" owns it", func() bool {
		from.MustSync()
		d.MustSync()
		return link(d).Owner
	})
}

func TestWhoeverComesBackHasTheWholeConversation(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	second := w.Bob.Another()
	goOn(w.Alice, "a2")
	comesToRead(w.Bob, "a1", "b1", "c1", "a2")
	leave(w.Bob)
	second.MustSync()
	comesToSeat(w.Alice, aliceOwns, carolIsIn)
	admit(w.Alice, w.Bob, target.Rights{})
	comesToRead(w.Bob, "a1", "b1", "c1", "a2")

	leave(w.Bob)
	comesToSeat(w.Alice, aliceOwns, carolIsIn)
	goOn(w.Alice, "a3", w.carol.Address())
	goOn(w.Alice, "a4")
	_, err := w.carol.Accept(w.carol.Ctx, check.Must(w.Alice.Invite(w.Alice.Ctx, "plans", target.Rights{}))(t), "other")
	check.Equal(t, "a second name for the chain is refused", errors.Is(err, wire.Exists), true)
	admit(w.Alice, w.Bob, target.Rights{})
	admit(w.Alice, w.carol, target.Rights{})
	for _, d := range []*uatest.Device{w.Bob, second, w.Bob.Recovered(), w.carol} {
		comesToRead(d, "a1", "b1", "c1", "a2", "a3", "a4")
		check.Equal(t, "the link", link(d).ID, link(w.Alice).ID)
		hasNoMail(d)
	}
}

func TestOnlyReadersReadBack(t *testing.T) {
	w := newTrio(t, target.Mailbox, ua.TargetOptions{})
	first := link(w.Alice).ID
	admit(w.Alice, w.Bob, target.Rights{})
	w.Bob.Deliver("b1", "plans")
	goOn(w.Alice, "a2")
	admit(w.Alice, w.carol, target.Rights{Post: true})
	check.Equal(t, "a poster has the earlier link", w.carol.Holds(first), false)
	for _, d := range []*uatest.Device{w.Bob, w.carol} {
		check.Must(d.Accept(d.Ctx, check.Must(w.Alice.Invite(d.Ctx, "plans", target.Rights{Read: true}))(t), ""))(t)
		comesToRead(d, "b1", "a2")
		link(d)
	}
}

func TestThePastOutlastsATransferAndAnOutage(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	first, _ := keysOfPlans(w.carol)
	carol, _ := w.carol.Dishonest()
	stray := forge(w.carol, first, carol, w.c.Now(), tism.Summary{Type: tism.Text, Subject: "stray"}, nil)
	goOn(w.Alice, "a2")
	comesToRead(w.Bob, "a1", "b1", "c1", "a2")
	offer(w.Alice, w.Bob)
	comesToOwn(w.Bob, w.Alice)
	w.Bob.Deliver("b2", "plans")
	leave(w.Alice)

	far := tatest.Start(t, "d.example")
	tatest.Connect(w.B, far)
	tatest.Connect(w.c, far)
	toA := tatest.Connect(w.A, far)
	toA.Cut()
	for _, server := range []*tatest.Server{w.A, w.B, w.c, far} {
		server.Advance(40 * 24 * time.Hour)
	}
	dave := uatest.Join(t, far, far.AddUser("dave"))
	admit(w.Bob, dave, target.Rights{})
	comesToRead(dave, "b2")
	dave.OK(dave.Slip(stray)) // So the hash alone does not give the final list.
	toA.Heal()
	comesToRead(dave, "a1", "b1", "c1", "a2", "b2")

	admit(w.Bob, w.Alice, target.Rights{})
	comesToRead(w.Alice, "a1", "b1", "c1", "a2", "b2")
}

func TestAFormerOwnerCannotRewriteWhatDevicesHave(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	old, _ := keysOfPlans(w.Alice)
	alice, server := w.Alice.Dishonest()
	offer(w.Alice, w.Bob)
	comesToOwn(w.Bob, w.Alice)
	goOn(w.Bob, "b2", w.Alice.Address())
	comesToRead(w.carol, "a1", "b1", "c1", "b2")

	late := forge(w.Alice, old, alice, w.A.Now().Add(-time.Minute), tism.Summary{Type: tism.Text, Subject: "late"}, nil)
	terms := check.Must(wire.Describe.Call(w.Alice.Ctx, server, wire.Place{Target: old.ID, Home: "a.example"}))(t).Policy.Terms
	terms.Serial, terms.Final = terms.Serial+1, target.FinalHash([]target.EntryID{late.Entry.ID()})
	dave := uatest.Join(t, w.c, w.c.AddUser("dave"))
	admit(w.Bob, dave, target.Rights{})
	for _, d := range []*uatest.Device{w.Bob, w.carol, dave} {
		comesToRead(d, "a1", "b1", "c1", "b2")
		d.OK(d.SlipCharter(check.Must(old.Enact(terms))(t)))
		d.OK(d.Slip(late))
		d.Has("plans", "a1", "b1", "c1", "b2")
	}
	terms.Phase = target.Destroyed
	w.carol.OK(w.carol.SlipCharter(check.Must(old.Enact(terms))(t)))
	w.carol.Has("plans", "a1", "b1", "c1", "b2")
}

func TestAnHeirsDestroyTakesTheEarlierLinksToo(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	offer(w.Alice, w.Bob)
	comesToOwn(w.Bob, w.Alice)
	w.Bob.Deliver("b2", "plans")
	comesToRead(w.carol, "a1", "b1", "c1", "b2")
	check.Must(w.Bob.DestroyTarget(w.Bob.Ctx, "plans"))(t)
	for _, d := range []*uatest.Device{w.Alice, w.carol} {
		check.Eventually(t, d.Addr()+" has nothing of it", func() bool {
			w.Bob.MustSync()
			w.Alice.MustSync()
			d.MustSync()
			return len(d.MustList("plans")) == 0
		})
	}
}

func TestAChainIsFollowedBackOnlySoFar(t *testing.T) {
	w := newTrio(t, target.Room, ua.TargetOptions{})
	_, server := w.Alice.Dishonest()
	terms, title := *link(w.Alice).Terms, target.Title{Name: "long", Kind: target.Room}
	var links []*target.Access
	const bound = 256
	for range bound + 1 {
		link := target.New(keys.NewSecret(), target.Lifetime{})
		if len(links) > 0 {
			old := links[len(links)-1]
			title.Follows, title.Past = check.Must(old.Beget(link.ID))(t), target.Past{Read: old.Read, Home: terms.Home, Final: target.FinalHash()}
		}
		terms.Title, links = check.Must(link.SealTitle(title))(t), append(links, link)
		check.Must(wire.Enact.Call(w.Alice.Ctx, server, wire.EnactRequest{Charter: check.Must(link.Enact(terms))(t), Claim: check.Must(link.Claim(w.Alice.Address()))(t)}))(t)
	}
	dave := uatest.Join(t, w.A, w.A.AddUser("dave"))
	check.Must(dave.Accept(dave.Ctx, check.Must(links[len(links)-1].Invite(terms.Home, target.Rights{Read: true}))(t), ""))(t)
	dave.MustSync()
	check.Equal(t, "he has the last link within the bound", dave.Holds(links[1].ID), true)
	check.Equal(t, "he has the one before", dave.Holds(links[0].ID), false)
	check.Equal(t, "his targets", len(check.Must(dave.Targets())(t)), 1)
}

func TestATitleCannotClaimAnotherTargetAsItsPast(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	room, _ := keysOfPlans(w.carol)
	_, server := w.carol.Dishonest()
	trap, preset := target.New(keys.NewSecret(), target.Lifetime{}), *link(w.Alice).Terms
	descent := check.Must(trap.Beget(trap.ID))(t)
	descent.From, preset.Home = room.ID, "c.example"
	past := target.Past{Read: room.Read, Home: "a.example", Final: target.FinalHash()}
	preset.Title = check.Must(trap.SealTitle(target.Title{Name: "trap", Kind: target.Room, Follows: descent, Past: past}))(t)
	check.Must(wire.Enact.Call(w.carol.Ctx, server, wire.EnactRequest{Charter: check.Must(trap.Enact(preset))(t), Claim: check.Must(trap.Claim(w.carol.Address()))(t)}))(t)
	check.Must(w.Bob.Accept(w.Bob.Ctx, check.Must(trap.Invite("c.example", trap.Rights()))(t), ""))(t)
	w.Bob.Has("plans", "a1", "b1", "c1")
	check.Equal(t, "Bob's room", check.Must(w.Bob.Target(w.Bob.Ctx, "plans"))(t).ID, room.ID)
	check.Equal(t, "Bob is warned", w.Bob.Warned("from before a rotation"), true)
}
