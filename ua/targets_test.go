package ua_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

func TestAMailboxTakesPostsUntilItIsClosed(t *testing.T) {
	w := newWorld(t)
	invite := w.bob.mailbox("Orders", ua.TargetOptions{MaxSize: 10_000}, target.Rights{})
	equal(t, "the usual rights", invite.Secrets().Rights(), target.Rights{Post: true})
	byLink := w.alice.send("By link", invite.Link())

	invitation := w.bob.delivered(w.bob.SendInvite(w.bob.ctx, "orders", target.Rights{}, w.alice.address()))
	w.alice.sync()
	accepted := must(w.alice.Accept(w.alice.ctx, must(w.alice.InviteIn(w.alice.ctx, invitation))(t), ""))(t)
	equal(t, "name", accepted.Name, "Orders")
	w.alice.another().send("By name", "ORDERS")
	w.bob.has("orders", "By link", "By name")
	w.bob.has(ua.Inbox)
	w.alice.has("orders")
	equal(t, "the invite in the message", bytes.Contains(w.bob.body(byLink), []byte("ums-invite")), false)

	tooLarge := w.alice.await(w.alice.SendRaw(w.alice.ctx, []string{"orders"}, bytes.NewReader(noise(10_001))))
	equal(t, "too large", errors.Is(tooLarge.Err(), wire.TooLarge), true)
	equal(t, "closing another's", errors.Is(w.alice.CloseTarget("orders"), target.ErrNotOwner), true)
	w.bob.ok(w.bob.CloseTarget("orders"))
	w.bob.sync()
	equal(t, "closed", errors.Is(w.alice.await(w.alice.start("Late", "orders"), nil).Err(), wire.Closed), true)
	equal(t, "phase", must(w.alice.Target(w.alice.ctx, "orders"))(t).Terms.Phase, target.Closed)

	w.bob.ok(w.bob.Remove(byLink))
	w.bob.sync()
	w.bob.recovered().has("orders", "By name")
}

func TestAMailboxIsReadAtAnotherOrganisation(t *testing.T) {
	for _, strategy := range []tism.Routine{tism.Hold, tism.Pull, tism.Keep} {
		t.Run(strategy.String(), func(t *testing.T) {
			w := newWorld(t)
			invite := w.bob.mailbox("desk", ua.TargetOptions{Strategy: strategy}, target.Rights{Read: true})
			file := noise(400_000)
			past := w.bob.delivered(w.bob.Send(w.bob.ctx, ua.Draft{To: []string{"desk"}, Subject: "Past", Attachments: attach("f", file)}))
			must(w.alice.Accept(w.alice.ctx, invite, "bobs"))(t)
			w.alice.has("bobs", "Past")
			equal(t, "attachment", bytes.Equal(w.alice.attachments(past)["f"], file), true)
			if _, err := w.alice.Send(w.alice.ctx, ua.Draft{To: []string{"bobs"}}); err == nil {
				t.Error("a reader posted")
			}

			must(w.alice.Accept(w.alice.ctx, must(w.bob.Invite(w.bob.ctx, "desk", target.Rights{Post: true}))(t), ""))(t)
			hers := w.alice.delivered(w.alice.Send(w.alice.ctx, ua.Draft{To: []string{"bobs"}, Subject: "Hers", Attachments: attach("g", file)}))
			w.bob.has("desk", "Past", "Hers")
			equal(t, "her attachment", bytes.Equal(w.bob.attachments(hers)["g"], file), true)

			// The owner's deleting holds for all; a reader's, for her own devices.
			hidden := w.bob.send("Hidden", "desk")
			w.alice.has("bobs", "Past", "Hers", "Hidden")
			w.alice.ok(w.alice.Remove(hidden))
			w.bob.ok(w.bob.Remove(past))
			w.bob.has("desk", "Hers", "Hidden")
			w.alice.has("bobs", "Hers")
			w.alice.recovered().has("bobs", "Hers")

			w.peering.Cut()
			w.alice.has("bobs", "Hers")
			equal(t, "warned", w.alice.warned(`"bobs" may be out of date`), true)
		})
	}
}

func TestAGrantIsRenewedAfterItLapses(t *testing.T) {
	w := newWorld(t)
	must(w.alice.Accept(w.alice.ctx, w.bob.mailbox("news", ua.TargetOptions{}, target.Rights{Read: true}), ""))(t)
	w.bob.send("Old", "news")
	w.alice.has("news", "Old")
	w.a.Advance(100 * 24 * time.Hour)
	w.b.Advance(100 * 24 * time.Hour)
	w.bob.send("New", "news")
	w.alice.has("news", "Old", "New")
}

func TestOnlyWhatItsOwnerLetsExpireDoes(t *testing.T) {
	w := newWorld(t)
	invite := w.bob.mailbox("codes", ua.TargetOptions{ExpireAfter: time.Hour}, target.Rights{})
	w.alice.send("Code", invite.Link())
	w.alice.send("Letter", w.bob.address())
	w.bob.has(ua.All, "Code", "Letter")
	w.b.Advance(10 * 365 * 24 * time.Hour)
	w.bob.has(ua.All, "Letter")
	w.bob.recovered().has(ua.All, "Letter")
}

func TestNamesOfTargetsAndFoldersDoNotClash(t *testing.T) {
	w := newWorld(t)
	invite := w.bob.mailbox("orders", ua.TargetOptions{}, target.Rights{})
	must(w.alice.NewTarget(target.Mailbox, "Orders", ua.TargetOptions{}))(t)
	for _, name := range []string{"ORDERS", "Inbox", "", "*", "a@b", "new\nline"} {
		if _, err := w.alice.NewTarget(target.Mailbox, name, ua.TargetOptions{}); err == nil {
			t.Errorf("a mailbox was called %q", name)
		}
	}
	_, err := w.alice.Accept(w.alice.ctx, invite, "")
	equal(t, "accepting under a taken name", errors.Is(err, wire.Exists), true)
}

func TestAMessageToAPersonAndTheirMailboxIsInBoth(t *testing.T) {
	w := newWorld(t)
	w.alice.send("Both", w.bob.address(), w.bob.mailbox("orders", ua.TargetOptions{}, target.Rights{}).Link())
	w.bob.has(ua.Inbox, "Both")
	w.bob.has("orders", "Both")
	w.bob.has(ua.All, "Both")
}

func TestAMessageMovedOutOfAnExpiringMailboxIsKept(t *testing.T) {
	w := newWorld(t)
	carol := join(t, w.a, w.a.AddUser("carol"))
	invite, file := w.bob.mailbox("codes", ua.TargetOptions{ExpireAfter: time.Hour}, target.Rights{}), noise(300_000)
	id := w.alice.delivered(w.alice.Send(w.alice.ctx, ua.Draft{To: []string{carol.address()}, Subject: "Ticket", Attachments: attach("f", file)}))
	carol.sync()
	carol.delivered(carol.Forward(carol.ctx, id, ua.Draft{To: []string{invite.Link()}}))
	w.alice.send("Code", invite.Link())
	w.bob.sync()
	equal(t, "without its body", errors.Is(w.bob.Move("archive", id), ua.ErrNotFetched), true)
	w.bob.body(id)
	w.bob.ok(w.bob.Move("archive", id))
	w.a.Stop()
	w.b.Advance(2 * time.Hour)
	w.bob.sync()
	for _, bob := range []*device{w.bob.recovered(), w.bob} {
		bob.has("archive", "Ticket")
		bob.has(ua.All, "Ticket")
		m := bob.message(id)
		equal(t, "sender", fmt.Sprint(m.From, " ", m.Via, " ", m.Trust), "alice@a.example carol@a.example verified")
		equal(t, "attachment", bytes.Equal(bob.attachments(id)["f"], file), true)
	}
}
