package ua_test

import (
	"errors"
	"testing"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// goOn rotates "plans", and posts to the successor.
func (d *device) goOn(subject string, kick ...keys.Address) {
	d.t.Helper()
	must(d.Kick(d.ctx, "plans", kick...))(d.t)
	d.send(subject, "plans")
}

func (d *device) leave() {
	d.t.Helper()
	must(d.Leave(d.ctx, "plans"))(d.t)
	d.sync()
}

// offer has an heir consent to take over "plans". The owner has yet to hear of that.
func (d *device) offer(heir *device) {
	d.t.Helper()
	d.ok(d.Transfer(d.ctx, "plans", heir.Address()))
	tatest.Eventually(d.t, "the heir has the offer", func() bool { return heir.TakeOver(heir.ctx, "plans") == nil })
	tatest.Eventually(d.t, "the consent is delivered", func() bool {
		heir.sync()
		return tatest.Operate(heir.server, wire.Report, wire.Nothing{}).Queued == 0
	})
}

func (d *device) comesToOwn(from *device) {
	d.t.Helper()
	tatest.Eventually(d.t, d.address()+" owns it", func() bool {
		from.sync()
		d.sync()
		return d.link().Owner
	})
}

func TestWhoeverComesBackHasTheWholeConversation(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	second := w.bob.another()
	w.alice.goOn("a2")
	w.bob.comesToHave("a1", "b1", "c1", "a2")
	w.bob.leave()
	second.sync()
	w.alice.comesToSeat(aliceOwns, carolIsIn)
	w.alice.admit(w.bob, target.Rights{})
	w.bob.comesToHave("a1", "b1", "c1", "a2")

	w.bob.leave()
	w.alice.comesToSeat(aliceOwns, carolIsIn)
	w.alice.goOn("a3", w.carol.Address())
	w.alice.goOn("a4")
	_, err := w.carol.Accept(w.carol.ctx, must(w.alice.Invite(w.alice.ctx, "plans", target.Rights{}))(t), "other")
	equal(t, "a second name for the chain is refused", errors.Is(err, wire.Exists), true)
	w.alice.admit(w.bob, target.Rights{})
	w.alice.admit(w.carol, target.Rights{})
	for _, d := range []*device{w.bob, second, w.bob.recovered(), w.carol} {
		d.comesToHave("a1", "b1", "c1", "a2", "a3", "a4")
		equal(t, "the link", d.link().ID, w.alice.link().ID)
		d.hasNoMail()
	}
}

func TestOnlyReadersReadBack(t *testing.T) {
	w := newTrio(t, target.Mailbox, ua.TargetOptions{})
	first := w.alice.link().ID
	w.alice.admit(w.bob, target.Rights{})
	w.bob.send("b1", "plans")
	w.alice.goOn("a2")
	w.alice.admit(w.carol, target.Rights{Post: true})
	equal(t, "a poster has the earlier link", w.carol.Holds(first), false)
	for _, d := range []*device{w.bob, w.carol} {
		must(d.Accept(d.ctx, must(w.alice.Invite(d.ctx, "plans", target.Rights{Read: true}))(t), ""))(t)
		d.comesToHave("b1", "a2")
		d.link()
	}
}

func TestThePastOutlastsATransferAndAnOutage(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	first, _ := w.carol.keysOfPlans()
	carol, _ := w.carol.Dishonest()
	stray := w.carol.forge(first, carol, w.c.Now(), tism.Summary{Type: tism.Text, Subject: "stray"}, nil)
	w.alice.goOn("a2")
	w.bob.comesToHave("a1", "b1", "c1", "a2")
	w.alice.offer(w.bob)
	w.bob.comesToOwn(w.alice)
	w.bob.send("b2", "plans")
	w.alice.leave()

	far := tatest.Start(t, "d.example")
	tatest.Connect(w.b, far)
	tatest.Connect(w.c, far)
	toA := tatest.Connect(w.a, far)
	toA.Cut()
	for _, server := range []*tatest.Server{w.a, w.b, w.c, far} {
		server.Advance(40 * 24 * time.Hour)
	}
	dave := join(t, far, far.AddUser("dave"))
	w.bob.admit(dave, target.Rights{})
	dave.comesToHave("b2")
	dave.ok(dave.Slip(stray)) // So the hash alone does not give the final list.
	toA.Heal()
	dave.comesToHave("a1", "b1", "c1", "a2", "b2")

	w.bob.admit(w.alice, target.Rights{})
	w.alice.comesToHave("a1", "b1", "c1", "a2", "b2")
}

func TestAFormerOwnerCannotRewriteWhatDevicesHave(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	old, _ := w.alice.keysOfPlans()
	alice, server := w.alice.Dishonest()
	w.alice.offer(w.bob)
	w.bob.comesToOwn(w.alice)
	w.bob.goOn("b2", w.alice.Address())
	w.carol.comesToHave("a1", "b1", "c1", "b2")

	late := w.alice.forge(old, alice, w.a.Now().Add(-time.Minute), tism.Summary{Type: tism.Text, Subject: "late"}, nil)
	terms := must(wire.Describe.Call(w.alice.ctx, server, wire.Place{Target: old.ID, Home: "a.example"}))(t).Policy.Terms
	terms.Serial, terms.Final = terms.Serial+1, target.FinalHash([]target.EntryID{late.Entry.ID()})
	dave := join(t, w.c, w.c.AddUser("dave"))
	w.bob.admit(dave, target.Rights{})
	for _, d := range []*device{w.bob, w.carol, dave} {
		d.comesToHave("a1", "b1", "c1", "b2")
		d.ok(d.SlipCharter(must(old.Enact(terms))(t)))
		d.ok(d.Slip(late))
		d.has("plans", "a1", "b1", "c1", "b2")
	}
	terms.Phase = target.Destroyed
	w.carol.ok(w.carol.SlipCharter(must(old.Enact(terms))(t)))
	w.carol.has("plans", "a1", "b1", "c1", "b2")
}

func TestAnHeirsDestroyTakesTheEarlierLinksToo(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	w.alice.offer(w.bob)
	w.bob.comesToOwn(w.alice)
	w.bob.send("b2", "plans")
	w.carol.comesToHave("a1", "b1", "c1", "b2")
	must(w.bob.DestroyTarget(w.bob.ctx, "plans"))(t)
	for _, d := range []*device{w.alice, w.carol} {
		tatest.Eventually(t, d.address()+" has nothing of it", func() bool {
			w.bob.sync()
			w.alice.sync()
			d.sync()
			return len(d.list("plans")) == 0
		})
	}
}

func TestAChainIsFollowedBackOnlySoFar(t *testing.T) {
	w := newTrio(t, target.Room, ua.TargetOptions{})
	_, server := w.alice.Dishonest()
	terms, title := *w.alice.link().Terms, target.Title{Name: "long", Kind: target.Room}
	var links []*target.Access
	const bound = 256
	for range bound + 1 {
		link := target.New(keys.NewSecret(), target.Lifetime{})
		if len(links) > 0 {
			old := links[len(links)-1]
			title.Follows, title.Past = must(old.Beget(link.ID))(t), target.Past{Read: old.Read, Home: terms.Home, Final: target.FinalHash()}
		}
		terms.Title, links = must(link.SealTitle(title))(t), append(links, link)
		must(wire.Enact.Call(w.alice.ctx, server, wire.EnactRequest{Charter: must(link.Enact(terms))(t), Claim: must(link.Claim(w.alice.Address()))(t)}))(t)
	}
	dave := join(t, w.a, w.a.AddUser("dave"))
	must(dave.Accept(dave.ctx, must(links[len(links)-1].Invite(terms.Home, target.Rights{Read: true}))(t), ""))(t)
	dave.sync()
	equal(t, "he has the last link within the bound", dave.Holds(links[1].ID), true)
	equal(t, "he has the one before", dave.Holds(links[0].ID), false)
	equal(t, "his targets", len(must(dave.Targets())(t)), 1)
}

func TestATitleCannotClaimAnotherTargetAsItsPast(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	room, _ := w.carol.keysOfPlans()
	_, server := w.carol.Dishonest()
	trap, preset := target.New(keys.NewSecret(), target.Lifetime{}), *w.alice.link().Terms
	descent := must(trap.Beget(trap.ID))(t)
	descent.From, preset.Home = room.ID, "c.example"
	past := target.Past{Read: room.Read, Home: "a.example", Final: target.FinalHash()}
	preset.Title = must(trap.SealTitle(target.Title{Name: "trap", Kind: target.Room, Follows: descent, Past: past}))(t)
	must(wire.Enact.Call(w.carol.ctx, server, wire.EnactRequest{Charter: must(trap.Enact(preset))(t), Claim: must(trap.Claim(w.carol.Address()))(t)}))(t)
	must(w.bob.Accept(w.bob.ctx, must(trap.Invite("c.example", trap.Rights()))(t), ""))(t)
	w.bob.has("plans", "a1", "b1", "c1")
	equal(t, "Bob's room", must(w.bob.Target(w.bob.ctx, "plans"))(t).ID, room.ID)
	equal(t, "Bob is warned", w.bob.warned("from before a rotation"), true)
}
