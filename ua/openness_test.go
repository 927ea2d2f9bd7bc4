package ua_test

import (
	"errors"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAGuestInAnOrganisationsRoomIsAMember(t *testing.T) {
	w := newRoom(t, ua.TargetOptions{Audience: target.Colleagues})
	err := w.Alice.Transfer(w.Alice.Ctx, "plans", w.Bob.Address())
	check.Is(t, "giving it to a guest", err, wire.Invalid)
	done := check.Must(w.Alice.Kick(w.Alice.Ctx, "plans", w.carol.Address()))(t)
	comesTo(w.Bob, done.ID)
	w.Bob.Deliver("b2", "plans")
	comesToRead(w.Alice, "a1", "b1", "c1", "b2")
	comesToSeat(w.Alice, aliceOwns, bobIsIn)
	w.carol.Has("plans", "a1", "b1", "c1")
}

func TestATransferCanGoToOneWhoJoinedByName(t *testing.T) {
	for kind, audience := range map[target.Kind]target.Audience{target.Room: target.Colleagues, target.Blog: target.Anyone} {
		t.Run(string(kind), func(t *testing.T) {
			w := uatest.NewWorld(t)
			heir := w.Bob
			if audience == target.Colleagues {
				heir = uatest.Join(t, w.A, w.A.AddUser("erin"))
			}
			check.Must(w.Alice.NewTarget(kind, "plans", ua.TargetOptions{Audience: audience}))(t)
			w.Alice.Deliver("one", "plans")
			w.Alice.MustSync()
			check.Must(heir.Accept(heir.Ctx, check.Must(heir.OpenInvite(heir.Ctx, "plans@a.example"))(t), ""))(t)

			check.Is(t, "an offer to nobody", w.Alice.Transfer(w.Alice.Ctx, "plans", "nobody@a.example"), wire.NotFound)
			check.Equal(t, "its heir then", check.Must(w.Alice.Succession("plans"))(t).Heir, "")

			w.Alice.OK(w.Alice.Transfer(w.Alice.Ctx, "plans", heir.Address()))
			check.Eventually(t, "the heir has taken the offer", func() bool { return heir.TakeOver(heir.Ctx, "plans") == nil })
			comesToOwn(heir, w.Alice)
			heir.Deliver("two", "plans")
			comesToRead(heir, "one", "two")
			comesToRead(w.Alice, "one", "two")
			check.Equal(t, "its audience", link(w.Alice).Terms.Audience, audience)
		})
	}
}

func TestAPublicTargetsReadersFollowATransfer(t *testing.T) {
	w := newTrio(t, target.Blog, ua.TargetOptions{Audience: target.Anyone})
	w.Alice.Deliver("one", "plans")
	w.Alice.MustSync()
	check.Must(w.Bob.Accept(w.Bob.Ctx, check.Must(w.Bob.OpenInvite(w.Bob.Ctx, "plans@a.example"))(t), ""))(t)
	admit(w.Alice, w.carol, target.Rights{Post: true, Read: true})
	w.Alice.OK(w.Alice.Transfer(w.Alice.Ctx, "plans", w.carol.Address()))
	check.Eventually(t, "Carol has taken the offer", func() bool { return w.carol.TakeOver(w.carol.Ctx, "plans") == nil })
	check.Eventually(t, "Carol owns it", func() bool {
		w.Alice.MustSync()
		w.carol.MustSync()
		return link(w.carol).Owner
	})
	w.carol.Deliver("two", "plans")
	w.carol.MustSync()
	comesToRead(w.Bob, "one", "two")
	check.Equal(t, "its audience", link(w.Bob).Terms.Audience, target.Anyone)
}

// frozen returns a room whose rotation waits for a mirror that never was.
func frozen(t *testing.T) *trio {
	w := newRoom(t, ua.TargetOptions{Mirrors: []keys.Domain{"mistyped.example"}})
	_, err := w.Alice.Kick(w.Alice.Ctx, "plans", w.carol.Address())
	if !errors.Is(err, wire.Unavailable) || !strings.Contains(err.Error(), "ums set") {
		t.Fatalf("a kick with one home of two: %v", err)
	}
	return w
}

func TestARotationGoesOnWithoutAHomeThatIsTakenOut(t *testing.T) {
	w := frozen(t)
	waiting := w.Bob.Start("b2", "plans")
	_, err := w.Alice.Invite(w.Alice.Ctx, "plans", target.Rights{})
	check.Is(t, "an invite meanwhile", err, wire.Closed)
	check.Must(w.Alice.SetTarget("plans", target.Change{DropMirrors: []keys.Domain{"mistyped.example"}}))(t)
	w.Alice.MustSync()
	w.Bob.Delivered(waiting, nil)
	comesToRead(w.Alice, "a1", "b1", "c1", "b2")
	comesToSeat(w.Alice, aliceOwns, bobIsIn)
	check.Same(t, "its homes", link(w.Alice).Terms.Homes(), []keys.Domain{"a.example"})
}

func TestAPostThatWaitsForKeysBouncesOnceNoneCanCome(t *testing.T) {
	for why, end := range map[string]func(*trio) (int, error){
		"destroyed": func(w *trio) (int, error) { return w.Alice.DestroyTarget(w.Alice.Ctx, "plans") },
		"you left":  func(w *trio) (int, error) { return w.Bob.Leave(w.Bob.Ctx, "plans") },
	} {
		t.Run(why, func(t *testing.T) {
			w := frozen(t)
			waiting := w.Bob.Start("b2", "plans")
			check.Eventually(t, "the post waits for keys", func() bool {
				w.Bob.MustSync()
				unsent := check.Must(w.Bob.Unsent())(t)
				return len(unsent) == 1 && unsent[0].Reason != nil
			})
			check.Must(end(w))(t)
			w.Alice.MustSync()
			bounced := w.Bob.MustAwait(waiting, nil).Deliveries[0]
			if bounced.Status != wire.Failed || !strings.Contains(bounced.Reason.Error(), why) {
				t.Fatalf("the post is %s: %v", bounced.Status, bounced.Reason)
			}
		})
	}
}

func TestAnInviteGivesNoMoreThanItsTargetStillCan(t *testing.T) {
	w := newTrio(t, target.Room, ua.TargetOptions{})
	void := check.Must(w.Alice.Invite(w.Alice.Ctx, "plans", target.Rights{}))(t)
	check.Must(w.Alice.Rotate(w.Alice.Ctx, "plans"))(t)
	_, err := w.Bob.Accept(w.Bob.Ctx, void, "")
	check.Is(t, "an invite from before a rotation", err, wire.Closed)

	w.Alice.OK(w.Alice.CloseTarget("plans"))
	_, err = w.Alice.Invite(w.Alice.Ctx, "plans", target.Rights{Post: true, Read: true})
	check.Is(t, "an invite to post to a closed target", err, wire.Closed)
	usual := check.Must(w.Alice.Invite(w.Alice.Ctx, "plans", target.Rights{}))(t)
	check.Equal(t, "the usual invite to it", usual.Secrets().Rights(), target.Rights{Read: true})
}

func TestAModeratorSaysWhichTargetLosesAPost(t *testing.T) {
	w := newTrio(t, target.Forum, ua.TargetOptions{})
	admit(w.Alice, w.Bob, target.Rights{})
	id := w.Bob.Deliver("b1", "plans")
	comesToRead(w.Alice, "b1")
	check.Must(w.Alice.NewTarget(target.Digest, "best", ua.TargetOptions{}))(t)
	w.Alice.Delivered(w.Alice.Forward(w.Alice.Ctx, id, ua.Draft{To: []string{"best"}}))
	w.Alice.Has("best", "b1")
	_, err := w.Alice.Retract(w.Alice.Ctx, id)
	check.Is(t, "retracting from either", err, wire.Invalid)
	check.Must(w.Alice.RetractFrom(w.Alice.Ctx, id, "best"))(t)
	w.Alice.Has("best")
	w.Alice.Has("plans", "b1")
}

func TestPrivateMailIsAnsweredInAGroupOnlyOnRequest(t *testing.T) {
	w := newTrio(t, target.Group, ua.TargetOptions{})
	admit(w.Alice, w.Bob, target.Rights{})
	id := w.Alice.Deliver("picnic", w.Bob.Addr())
	w.Bob.Has(ua.Inbox, "picnic")
	_, err := w.Bob.ReplyIn(w.Bob.Ctx, id, "plans", ua.Draft{})
	check.Is(t, "answering it where it is not", err, wire.Invalid)
	w.Alice.Delivered(w.Alice.Forward(w.Alice.Ctx, id, ua.Draft{To: []string{"plans"}}))
	comesToRead(w.Bob, "picnic")
	private := check.Must(w.Bob.Reply(w.Bob.Ctx, id, ua.Draft{Text: strings.NewReader("to you")}))(t)
	check.Equal(t, "who gets a reply", private.Deliveries[0].To, w.Alice.Addr())
	check.Equal(t, "Bob is told of --in", w.Bob.Warned("--in"), true)
	w.Bob.Delivered(w.Bob.ReplyIn(w.Bob.Ctx, id, "plans", ua.Draft{Text: strings.NewReader("to all")}))
	comesToRead(w.Alice, "picnic", "Re: picnic")
}
