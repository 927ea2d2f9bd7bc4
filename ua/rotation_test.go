package ua_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

var threeHomes = ua.TargetOptions{Mirrors: []keys.Domain{"b.example", "c.example"}, Quorum: 2}

func keysOfPlans(d *uatest.Device) (*target.Access, keys.Recipient) {
	d.T.Helper()
	access, sealing, err := d.KeysOf("plans")
	d.OK(err)
	return access, sealing
}

// forge makes a post as any speaker, at any time.
func forge(d *uatest.Device, in *target.Access, as keys.Speaker, when time.Time, summary tism.Summary, body []byte) target.Item {
	key, at := tism.NewKey(), tism.At(when)
	sealed := check.Must(tism.Seal(tism.Draft{Summary: summary, Created: at, Body: bytes.NewReader(body)}, as, key, io.Discard))(d.T)
	return check.Must(in.Append(target.Posting{TISM: sealed, Box: target.Box{Key: key}, Home: d.Address().Domain(), Time: at}, as))(d.T)
}

func TestBackdatingAddsNothingEvenWithAServersHelp(t *testing.T) {
	for name, options := range map[string]ua.TargetOptions{"one home": {}, "three homes": threeHomes, "expiring": {ExpireAfter: time.Hour}} {
		t.Run(name, func(t *testing.T) {
			w := newRoom(t, options)
			old, _ := keysOfPlans(w.carol)
			carol, server := w.carol.Dishonest()
			backdated := func(subject string) target.Item {
				return forge(w.carol, old, carol, w.c.Now().Add(-time.Minute), tism.Summary{Type: tism.Text, Subject: subject}, nil)
			}
			// No home has this one, so it is shown only until the list is final.
			w.Bob.OK(w.Bob.Slip(backdated("early")))
			w.Bob.Has("plans", "early", "a1", "b1", "c1")

			done := check.Must(w.Alice.Kick(w.Alice.Ctx, "plans", w.carol.Address()))(t)
			check.Same(t, "the homes", done.Terms.Homes(), append([]keys.Domain{"a.example"}, options.Mirrors...))
			check.Equal(t, "the retention", done.Retention.Duration(), options.ExpireAfter)
			w.Alice.Deliver("a2", "plans")
			late := backdated("late")
			check.Must(wire.Submit.Call(w.carol.Ctx, server, []wire.Post{{Item: late, Home: "a.example", Memo: []byte{0}}}))(t)
			comesTo(w.Bob, done.ID)
			fresh := uatest.NewDevice(t, w.B)
			fresh.Agent = check.Must(ua.Recover(fresh.Ctx, fresh.Dir, w.B.Agent().Link(), "bob", w.Bob.Phrase, fresh.Options()))(t)
			for _, d := range []*uatest.Device{w.Alice, w.Bob, fresh} {
				d.OK(d.Slip(late))
				check.Eventually(t, d.Addr()+" has the whole conversation", func() bool {
					d.MustSync()
					var subjects []string
					for _, m := range d.MustList("plans") {
						subjects = append(subjects, m.Subject)
					}
					check.Equal(t, "a backdated post is shown", strings.Contains(strings.Join(subjects, " "), "late"), false)
					return strings.Join(subjects, " ") == "a1 b1 c1 a2"
				})
				d.OK(d.Slip(backdated("later")))
				d.Has("plans", "a1", "b1", "c1", "a2")
			}
			w.carol.Has("plans", "a1", "b1", "c1")
		})
	}
}

func TestARotationShortOfHomesGoesOnFromAnotherDevice(t *testing.T) {
	w := newRoom(t, threeHomes)
	second, old := w.Alice.Another(), link(w.Alice).ID
	dave := uatest.Join(t, w.A, w.A.AddUser("dave"))
	admit(w.Alice, dave, target.Rights{})
	w.Peering.Cut()
	w.toC.Cut()
	// The two mirrors are a quorum, and the owner's agent has not heard of this.
	w.Bob.Deliver("b2", "plans")
	_, err := w.Alice.Kick(w.Alice.Ctx, "plans", w.carol.Address())
	if !errors.Is(err, wire.Unavailable) || !strings.Contains(err.Error(), "2 of its 3 homes") {
		t.Fatalf("a kick with one home: %v", err)
	}
	waiting := dave.Start("d1", "plans")
	w.Peering.Heal()
	check.Eventually(t, "the other device has finished", func() bool {
		second.MustSync()
		return link(second).ID != old
	})
	w.toC.Heal()
	dave.Delivered(waiting, nil)
	for _, d := range []*uatest.Device{w.Alice, w.Bob, dave} {
		comesTo(d, link(second).ID)
		check.Eventually(t, d.Addr()+" has each post once", func() bool {
			d.MustSync()
			return len(d.MustList("plans")) == 5
		})
		d.Has("plans", "a1", "b1", "c1", "b2", "d1")
	}
}

func TestANoticeGetsNobodyElsesPlace(t *testing.T) {
	w := newTrio(t, target.Room, ua.TargetOptions{})
	admit(w.Alice, w.Bob, target.Rights{Post: true})
	admit(w.Alice, w.carol, target.Rights{})
	room, _ := keysOfPlans(w.carol)
	bobs, bobsKey := keysOfPlans(w.Bob)
	bob, _ := w.Bob.Dishonest()
	carol, _ := w.carol.Dishonest()
	account, identity := keys.NewPhrase().Root().Account(1)
	selfMade := func(address keys.Address) keys.Speaker {
		return keys.NewSpeaker(keys.Certify(keys.NewSecret().Signer(), address, identity), account.Voice())
	}
	soon := tism.At(w.c.Now().Add(time.Second))
	slip := func(sender keys.Speaker, notice target.JoinNotice) {
		w.Alice.OK(w.Alice.Slip(forge(w.carol, room, sender, w.c.Now(), tism.Summary{Type: tism.Join}, codec.Encode(notice))))
	}
	greedy := bobs.Join(bob, bobsKey, soon, false)
	greedy.Rights.Read = true
	greedy.Signature, greedy.ByPost = bob.Sign("join notice", codec.Encode(greedy.Membership)), bobs.Post.Signer().Sign("join notice", codec.Encode(greedy.Membership))
	slip(bob, greedy)
	slip(carol, bobs.Join(bob, bobsKey, soon, true))
	for _, impostor := range []keys.Speaker{selfMade(w.Bob.Address()), selfMade("x@unknown.example")} {
		slip(impostor, room.Join(impostor, account.Opener().Recipient(), soon, false))
	}
	const bobPosts = "bob@b.example (post, verified)"
	comesToSeat(w.Alice, aliceOwns, bobPosts, carolIsIn, "x@unknown.example (post and read, unknown)")
	check.Equal(t, "refused notices", len(w.Alice.MustList(ua.Refused)), 3)

	done := check.Must(w.Alice.Rotate(w.Alice.Ctx, "plans"))(t)
	check.Equal(t, "passed over", len(done.Passed), 1)
	comesToSeat(w.Alice, aliceOwns, bobPosts, carolIsIn)
	comesTo(w.Bob, done.ID)
	check.Equal(t, "Bob's rights", link(w.Bob).Rights, target.Rights{Post: true})
}

func TestOnlyTheOwnersHandoverIsTaken(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	room, _ := keysOfPlans(w.carol)
	owned, _ := keysOfPlans(w.Alice)
	_, bobsKey := keysOfPlans(w.Bob)
	carol, _ := w.carol.Dishonest()
	trap := target.New(keys.NewSecret(), target.Lifetime{})
	terms := *link(w.Alice).Terms
	charter := check.Must(trap.Enact(terms))(t)
	terms.Phase, terms.Final = target.Closed, target.FinalHash()
	invite := check.Must(trap.Invite("c.example", target.Rights{Post: true, Read: true}))(t)
	move := &target.Move{Handover: check.Must(owned.HandOver(invite, bobsKey))(t), Final: check.Must(owned.Enact(terms))(t).Policy, Successor: charter}
	decree := check.Must(trap.Decree(target.Ruling{To: w.Bob.Address(), Move: move}))(t)
	decree.Target = room.ID
	w.Bob.OK(w.Bob.Slip(forge(w.carol, room, carol, w.c.Now(), tism.Summary{Type: tism.Decree}, codec.Encode(decree))))
	w.Bob.Has("plans", "a1", "b1", "c1")
	check.Equal(t, "Bob's link", link(w.Bob).ID, room.ID)
}

func TestThoseWhoJoinedByNameFollowARotation(t *testing.T) {
	w := newTrio(t, target.Blog, ua.TargetOptions{Audience: target.Anyone})
	w.Alice.Deliver("one", "plans")
	w.Alice.MustSync()
	check.Must(w.Bob.Accept(w.Bob.Ctx, check.Must(w.Bob.OpenInvite(w.Bob.Ctx, "plans@a.example"))(t), ""))(t)
	admit(w.Alice, w.carol, target.Rights{Post: true, Read: true})
	_, err := w.Alice.Kick(w.Alice.Ctx, "plans", w.Bob.Address())
	check.Equal(t, "a reader cannot be kicked", errors.Is(err, wire.Invalid), true)
	check.Must(w.Alice.Rotate(w.Alice.Ctx, "plans"))(t)
	w.Alice.Deliver("between", "plans")
	done := check.Must(w.Alice.Rotate(w.Alice.Ctx, "plans"))(t)
	check.Equal(t, "the audience", done.Terms.Audience, target.Anyone)
	w.carol.Deliver("two", "plans")
	comesToRead(w.Bob, "one", "between", "two")
	check.Equal(t, "Bob's rights", link(w.Bob).Rights, target.Rights{Read: true})
}

func TestALiveTargetHasARosterAndRotates(t *testing.T) {
	w := newTrio(t, target.Live, ua.TargetOptions{})
	admit(w.Alice, w.Bob, target.Rights{})
	admit(w.Alice, w.carol, target.Rights{})
	old := link(w.carol).ID
	comesTo(w.Bob, check.Must(w.Alice.Kick(w.Alice.Ctx, "plans", w.carol.Address()))(t).ID)
	w.carol.MustSync()
	check.Equal(t, "Carol's link", link(w.carol).ID, old)
}

func TestALargePostThatMissesTheCloseArrivesOnce(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{})
	second, data := w.Bob.Another(), uatest.Noise(300<<10)
	w.Peering.Cut()
	sent := check.Must(w.Bob.Send(w.Bob.Ctx, ua.Draft{To: []string{"plans"}, Subject: "b2", Text: strings.NewReader("big"), Attachments: uatest.Attach("f", data)}))(t)
	check.Must(w.Alice.Rotate(w.Alice.Ctx, "plans"))(t)
	w.Peering.Heal()
	check.Eventually(t, "the other device has heard of the refusal", func() bool {
		second.MustSync()
		for delivery, err := range second.Outbox() {
			if second.OK(err); delivery.Message == sent.ID {
				return delivery.Status == wire.Failed
			}
		}
		return false
	})
	check.Eventually(t, "Bob has the successor", func() bool {
		w.Alice.MustSync()
		w.Bob.MustSync()
		return link(w.Bob).ID == link(w.Alice).ID
	})
	w.Bob.Delivered(sent, nil)
	for _, d := range []*uatest.Device{w.Alice, w.carol, second} {
		comesToRead(d, "a1", "b1", "c1", "b2")
		hasNoMail(d)
		check.Equal(t, "the attachment", bytes.Equal(d.Attachments(sent.ID)["f"], data), true)
	}
}
