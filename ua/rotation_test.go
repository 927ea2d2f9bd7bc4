package ua_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

var threeHomes = ua.TargetOptions{Mirrors: []keys.Domain{"b.example", "c.example"}, Quorum: 2}

func (d *device) keysOfPlans() (*target.Access, keys.Recipient) {
	d.t.Helper()
	access, sealing, err := d.KeysOf("plans")
	d.ok(err)
	return access, sealing
}

// forge makes a post as any speaker, at any time.
func (d *device) forge(in *target.Access, as keys.Speaker, when time.Time, summary tism.Summary, body []byte) target.Item {
	key, at := tism.NewKey(), tism.At(when)
	sealed := must(tism.Seal(tism.Draft{Summary: summary, Created: at, Body: bytes.NewReader(body)}, as, key, io.Discard))(d.t)
	return must(in.Append(target.Posting{TISM: sealed, Box: target.Box{Key: key}, Home: d.Address().Domain(), Time: at}, as))(d.t)
}

func TestBackdatingAddsNothingEvenWithAServersHelp(t *testing.T) {
	for name, options := range map[string]ua.TargetOptions{"one home": {}, "three homes": threeHomes, "expiring": {ExpireAfter: time.Hour}} {
		t.Run(name, func(t *testing.T) {
			w := newRoom(t, options)
			old, _ := w.carol.keysOfPlans()
			carol, server := w.carol.Dishonest()
			backdated := func(subject string) target.Item {
				return w.carol.forge(old, carol, w.c.Now().Add(-time.Minute), tism.Summary{Type: tism.Text, Subject: subject}, nil)
			}
			// No home has this one, so it is shown only until the list is final.
			w.bob.ok(w.bob.Slip(backdated("early")))
			w.bob.has("plans", "early", "a1", "b1", "c1")

			done := must(w.alice.Kick(w.alice.ctx, "plans", w.carol.Address()))(t)
			same(t, "the homes", done.Terms.Homes(), append([]keys.Domain{"a.example"}, options.Mirrors...))
			equal(t, "the retention", done.Retention.Duration(), options.ExpireAfter)
			w.alice.send("a2", "plans")
			late := backdated("late")
			must(wire.Submit.Call(w.carol.ctx, server, []wire.Post{{Item: late, Home: "a.example", Memo: []byte{0}}}))(t)
			w.bob.comesTo(done.ID)
			fresh := newDevice(t, w.b)
			fresh.Agent = must(ua.Recover(fresh.ctx, fresh.dir, w.b.Agent().Link(), "bob", w.bob.phrase, fresh.options()))(t)
			for _, d := range []*device{w.alice, w.bob, fresh} {
				d.ok(d.Slip(late))
				tatest.Eventually(t, d.address()+" has the whole conversation", func() bool {
					d.sync()
					var subjects []string
					for _, m := range d.list("plans") {
						subjects = append(subjects, m.Subject)
					}
					equal(t, "a backdated post is shown", strings.Contains(strings.Join(subjects, " "), "late"), false)
					return strings.Join(subjects, " ") == "a1 b1 c1 a2"
				})
				d.ok(d.Slip(backdated("later")))
				d.has("plans", "a1", "b1", "c1", "a2")
			}
			w.carol.has("plans", "a1", "b1", "c1")
		})
	}
}

func TestARotationShortOfHomesGoesOnFromAnotherDevice(t *testing.T) {
	w := newRoom(t, threeHomes)
	second, old := w.alice.another(), w.alice.link().ID
	dave := join(t, w.a, w.a.AddUser("dave"))
	w.alice.admit(dave, target.Rights{})
	w.peering.Cut()
	w.toC.Cut()
	// The two mirrors are a quorum, and the owner's agent has not heard of this.
	w.bob.send("b2", "plans")
	_, err := w.alice.Kick(w.alice.ctx, "plans", w.carol.Address())
	if !errors.Is(err, wire.Unavailable) || !strings.Contains(err.Error(), "2 of its 3 homes") {
		t.Fatalf("a kick with one home: %v", err)
	}
	waiting := dave.start("d1", "plans")
	w.peering.Heal()
	tatest.Eventually(t, "the other device has finished", func() bool {
		second.sync()
		return second.link().ID != old
	})
	w.toC.Heal()
	dave.delivered(waiting, nil)
	for _, d := range []*device{w.alice, w.bob, dave} {
		d.comesTo(second.link().ID)
		tatest.Eventually(t, d.address()+" has each post once", func() bool {
			d.sync()
			return len(d.list("plans")) == 5
		})
		d.has("plans", "a1", "b1", "c1", "b2", "d1")
	}
}

func TestANoticeGetsNobodyElsesPlace(t *testing.T) {
	w := newTrio(t, target.Room, ua.TargetOptions{})
	w.alice.admit(w.bob, target.Rights{Post: true})
	w.alice.admit(w.carol, target.Rights{})
	room, _ := w.carol.keysOfPlans()
	bobs, bobsKey := w.bob.keysOfPlans()
	bob, _ := w.bob.Dishonest()
	carol, _ := w.carol.Dishonest()
	account, identity := keys.NewPhrase().Root().Account(1)
	selfMade := func(address keys.Address) keys.Speaker {
		return keys.NewSpeaker(keys.Certify(keys.NewSecret().Signer(), address, identity), account.Voice())
	}
	soon := tism.At(w.c.Now().Add(time.Second))
	slip := func(sender keys.Speaker, notice target.JoinNotice) {
		w.alice.ok(w.alice.Slip(w.carol.forge(room, sender, w.c.Now(), tism.Summary{Type: tism.Join}, codec.Encode(notice))))
	}
	greedy := bobs.Join(bob, bobsKey, soon, false)
	greedy.Rights.Read = true
	greedy.Signature, greedy.ByPost = bob.Sign("join notice", codec.Encode(greedy.Membership)), bobs.Post.Signer().Sign("join notice", codec.Encode(greedy.Membership))
	slip(bob, greedy)
	slip(carol, bobs.Join(bob, bobsKey, soon, true))
	for _, impostor := range []keys.Speaker{selfMade(w.bob.Address()), selfMade("x@unknown.example")} {
		slip(impostor, room.Join(impostor, account.Opener().Recipient(), soon, false))
	}
	const bobPosts = "bob@b.example (post, verified)"
	w.alice.comesToSeat(aliceOwns, bobPosts, carolIsIn, "x@unknown.example (post and read, unknown)")
	equal(t, "refused notices", len(w.alice.list(ua.Refused)), 3)

	done := must(w.alice.Rotate(w.alice.ctx, "plans"))(t)
	equal(t, "passed over", len(done.Passed), 1)
	w.alice.comesToSeat(aliceOwns, bobPosts, carolIsIn)
	w.bob.comesTo(done.ID)
	equal(t, "Bob's rights", w.bob.link().Rights, target.Rights{Post: true})
}

func TestOnlyTheOwnersHandoverIsTaken(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	room, _ := w.carol.keysOfPlans()
	owned, _ := w.alice.keysOfPlans()
	_, bobsKey := w.bob.keysOfPlans()
	carol, _ := w.carol.Dishonest()
	trap := target.New(keys.NewSecret(), target.Lifetime{})
	terms := *w.alice.link().Terms
	charter := must(trap.Enact(terms))(t)
	terms.Phase, terms.Final = target.Closed, target.FinalHash()
	invite := must(trap.Invite("c.example", target.Rights{Post: true, Read: true}))(t)
	move := &target.Move{Handover: must(owned.HandOver(invite, bobsKey))(t), Final: must(owned.Enact(terms))(t).Policy, Successor: charter}
	decree := must(trap.Decree(target.Ruling{To: w.bob.Address(), Move: move}))(t)
	decree.Target = room.ID
	w.bob.ok(w.bob.Slip(w.carol.forge(room, carol, w.c.Now(), tism.Summary{Type: tism.Decree}, codec.Encode(decree))))
	w.bob.has("plans", "a1", "b1", "c1")
	equal(t, "Bob's link", w.bob.link().ID, room.ID)
}

func TestThoseWhoJoinedByNameFollowARotation(t *testing.T) {
	w := newTrio(t, target.Blog, ua.TargetOptions{Audience: target.Anyone})
	w.alice.send("one", "plans")
	w.alice.sync()
	must(w.bob.Accept(w.bob.ctx, must(w.bob.OpenInvite(w.bob.ctx, "plans@a.example"))(t), ""))(t)
	w.alice.admit(w.carol, target.Rights{Post: true, Read: true})
	_, err := w.alice.Kick(w.alice.ctx, "plans", w.bob.Address())
	equal(t, "a reader cannot be kicked", errors.Is(err, wire.Invalid), true)
	must(w.alice.Rotate(w.alice.ctx, "plans"))(t)
	w.alice.send("between", "plans")
	done := must(w.alice.Rotate(w.alice.ctx, "plans"))(t)
	equal(t, "the audience", done.Terms.Audience, target.Anyone)
	w.carol.send("two", "plans")
	w.bob.comesToHave("one", "between", "two")
	equal(t, "Bob's rights", w.bob.link().Rights, target.Rights{Read: true})
}

func TestALiveTargetHasARosterAndRotates(t *testing.T) {
	w := newTrio(t, target.Live, ua.TargetOptions{})
	w.alice.admit(w.bob, target.Rights{})
	w.alice.admit(w.carol, target.Rights{})
	old := w.carol.link().ID
	w.bob.comesTo(must(w.alice.Kick(w.alice.ctx, "plans", w.carol.Address()))(t).ID)
	w.carol.sync()
	equal(t, "Carol's link", w.carol.link().ID, old)
}

func TestALargePostThatMissesTheCloseArrivesOnce(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	second, data := w.bob.another(), noise(300<<10)
	w.peering.Cut()
	sent := must(w.bob.Send(w.bob.ctx, ua.Draft{To: []string{"plans"}, Subject: "b2", Text: strings.NewReader("big"), Attachments: attach("f", data)}))(t)
	must(w.alice.Rotate(w.alice.ctx, "plans"))(t)
	w.peering.Heal()
	tatest.Eventually(t, "the other device has heard of the refusal", func() bool {
		second.sync()
		for delivery, err := range second.Outbox() {
			if second.ok(err); delivery.Message == sent.ID {
				return delivery.Status == wire.Failed
			}
		}
		return false
	})
	tatest.Eventually(t, "Bob has the successor", func() bool {
		w.alice.sync()
		w.bob.sync()
		return w.bob.link().ID == w.alice.link().ID
	})
	w.bob.delivered(sent, nil)
	for _, d := range []*device{w.alice, w.carol, second} {
		d.comesToHave("a1", "b1", "c1", "b2")
		d.hasNoMail()
		equal(t, "the attachment", bytes.Equal(d.attachments(sent.ID)["f"], data), true)
	}
}
