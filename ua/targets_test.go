package ua_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAMailboxTakesPostsUntilItIsClosed(t *testing.T) {
	w := uatest.NewWorld(t)
	invite := w.Bob.NewMailbox("Orders", ua.TargetOptions{MaxSize: 10_000}, target.Rights{})
	check.Equal(t, "the usual rights", invite.Secrets().Rights(), target.Rights{Post: true})
	byLink := w.Alice.Deliver("By link", invite.Link())

	invitation := w.Bob.Delivered(w.Bob.SendInvite(w.Bob.Ctx, "orders", target.Rights{}, w.Alice.Addr()))
	w.Alice.MustSync()
	accepted := check.Must(w.Alice.Accept(w.Alice.Ctx, check.Must(w.Alice.InviteIn(w.Alice.Ctx, invitation))(t), ""))(t)
	check.Equal(t, "name", accepted.Name, "Orders")
	w.Alice.Another().Deliver("By name", "ORDERS")
	w.Bob.Has("orders", "By link", "By name")
	w.Bob.Has(ua.Inbox)
	w.Alice.Has("orders")
	check.Equal(t, "the invite in the message", bytes.Contains(w.Bob.MustBody(byLink), []byte("ums-invite")), false)

	tooLarge := w.Alice.MustAwait(w.Alice.SendRaw(w.Alice.Ctx, []string{"orders"}, bytes.NewReader(uatest.Noise(10_001))))
	check.Equal(t, "too large", errors.Is(tooLarge.Err(), wire.TooLarge), true)
	check.Equal(t, "closing another's", errors.Is(w.Alice.CloseTarget("orders"), target.ErrNotOwner), true)
	w.Bob.OK(w.Bob.CloseTarget("orders"))
	w.Bob.MustSync()
	check.Equal(t, "closed", errors.Is(w.Alice.MustAwait(w.Alice.Start("Late", "orders"), nil).Err(), wire.Closed), true)
	check.Equal(t, "phase", check.Must(w.Alice.Target(w.Alice.Ctx, "orders"))(t).Terms.Phase, target.Closed)

	w.Bob.OK(w.Bob.Remove(byLink))
	w.Bob.MustSync()
	w.Bob.Recovered().Has("orders", "By name")
}

func TestAMailboxIsReadAtAnotherOrganisation(t *testing.T) {
	for _, strategy := range []tism.Routine{tism.Hold, tism.Pull, tism.Keep} {
		t.Run(strategy.String(), func(t *testing.T) {
			w := uatest.NewWorld(t)
			invite := w.Bob.NewMailbox("desk", ua.TargetOptions{Strategy: strategy}, target.Rights{Read: true})
			file := uatest.Noise(400_000)
			past := w.Bob.Delivered(w.Bob.Send(w.Bob.Ctx, ua.Draft{To: []string{"desk"}, Subject: "Past", Attachments: uatest.Attach("f", file)}))
			check.Must(w.Alice.Accept(w.Alice.Ctx, invite, "bobs"))(t)
			w.Alice.Has("bobs", "Past")
			check.Equal(t, "attachment", bytes.Equal(w.Alice.Attachments(past)["f"], file), true)
			if _, err := w.Alice.Send(w.Alice.Ctx, ua.Draft{To: []string{"bobs"}}); err == nil {
				t.Error("a reader posted")
			}

			check.Must(w.Alice.Accept(w.Alice.Ctx, check.Must(w.Bob.Invite(w.Bob.Ctx, "desk", target.Rights{Post: true}))(t), ""))(t)
			hers := w.Alice.Delivered(w.Alice.Send(w.Alice.Ctx, ua.Draft{To: []string{"bobs"}, Subject: "Hers", Attachments: uatest.Attach("g", file)}))
			w.Bob.Has("desk", "Past", "Hers")
			check.Equal(t, "her attachment", bytes.Equal(w.Bob.Attachments(hers)["g"], file), true)

			// The owner's deleting holds for all; a reader's, for her own devices.
			hidden := w.Bob.Deliver("Hidden", "desk")
			w.Alice.Has("bobs", "Past", "Hers", "Hidden")
			w.Alice.OK(w.Alice.Remove(hidden))
			w.Bob.OK(w.Bob.Remove(past))
			w.Bob.Has("desk", "Hers", "Hidden")
			w.Alice.Has("bobs", "Hers")
			w.Alice.Recovered().Has("bobs", "Hers")

			w.Peering.Cut()
			w.Alice.Has("bobs", "Hers")
			check.Equal(t, "warned", w.Alice.Warned(`"bobs" may be out of date`), true)
		})
	}
}

func TestAGrantIsRenewedAfterItLapses(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Alice.Accept(w.Alice.Ctx, w.Bob.NewMailbox("news", ua.TargetOptions{}, target.Rights{Read: true}), ""))(t)
	w.Bob.Deliver("Old", "news")
	w.Alice.Has("news", "Old")
	w.A.Advance(100 * 24 * time.Hour)
	w.B.Advance(100 * 24 * time.Hour)
	w.Bob.Deliver("New", "news")
	w.Alice.Has("news", "Old", "New")
}

func TestOnlyWhatItsOwnerLetsExpireDoes(t *testing.T) {
	w := uatest.NewWorld(t)
	invite := w.Bob.NewMailbox("codes", ua.TargetOptions{ExpireAfter: time.Hour}, target.Rights{})
	w.Alice.Deliver("Code", invite.Link())
	w.Alice.Deliver("Letter", w.Bob.Addr())
	w.Bob.Has(ua.All, "Code", "Letter")
	w.B.Advance(10 * 365 * 24 * time.Hour)
	w.Bob.Has(ua.All, "Letter")
	w.Bob.Recovered().Has(ua.All, "Letter")
}

func TestNamesOfTargetsAndFoldersDoNotClash(t *testing.T) {
	w := uatest.NewWorld(t)
	invite := w.Bob.NewMailbox("orders", ua.TargetOptions{}, target.Rights{})
	check.Must(w.Alice.NewTarget(target.Mailbox, "Orders", ua.TargetOptions{}))(t)
	for _, name := range []string{"ORDERS", "Inbox", "", "*", "a@b", "new\nline"} {
		if _, err := w.Alice.NewTarget(target.Mailbox, name, ua.TargetOptions{}); err == nil {
			t.Errorf("a mailbox was called %q", name)
		}
	}
	_, err := w.Alice.Accept(w.Alice.Ctx, invite, "")
	check.Equal(t, "accepting under a taken name", errors.Is(err, wire.Exists), true)
}

func TestAMessageToAPersonAndTheirMailboxIsInBoth(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Alice.Deliver("Both", w.Bob.Addr(), w.Bob.NewMailbox("orders", ua.TargetOptions{}, target.Rights{}).Link())
	w.Bob.Has(ua.Inbox, "Both")
	w.Bob.Has("orders", "Both")
	w.Bob.Has(ua.All, "Both")
}

func TestAMessageMovedOutOfAnExpiringMailboxIsKept(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.A, w.A.AddUser("carol"))
	invite, file := w.Bob.NewMailbox("codes", ua.TargetOptions{ExpireAfter: time.Hour}, target.Rights{}), uatest.Noise(300_000)
	id := w.Alice.Delivered(w.Alice.Send(w.Alice.Ctx, ua.Draft{To: []string{carol.Addr()}, Subject: "Ticket", Attachments: uatest.Attach("f", file)}))
	carol.MustSync()
	carol.Delivered(carol.Forward(carol.Ctx, id, ua.Draft{To: []string{invite.Link()}}))
	w.Alice.Deliver("Code", invite.Link())
	w.Bob.MustSync()
	check.Equal(t, "without its body", errors.Is(w.Bob.Move("archive", id), ua.ErrNotFetched), true)
	w.Bob.MustBody(id)
	w.Bob.OK(w.Bob.Move("archive", id))
	w.A.Stop()
	w.B.Advance(2 * time.Hour)
	w.Bob.MustSync()
	for _, bob := range []*uatest.Device{w.Bob.Recovered(), w.Bob} {
		bob.Has("archive", "Ticket")
		bob.Has(ua.All, "Ticket")
		m := bob.MustMessage(id)
		check.Equal(t, "sender", fmt.Sprint(m.From, " ", m.Via, " ", m.Trust), "alice@a.example carol@a.example verified")
		check.Equal(t, "attachment", bytes.Equal(bob.Attachments(id)["f"], file), true)
	}
}
