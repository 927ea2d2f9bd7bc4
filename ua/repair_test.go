package ua_test

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"

	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// backUp copies a server's files, and returns what puts the copy back.
func backUp(t *testing.T, s *tatest.Server) (restore func()) {
	copied := t.TempDir()
	s.Stop()
	if err := os.CopyFS(copied, os.DirFS(s.Config.Dir)); err != nil {
		t.Fatal(err)
	}
	s.Restart()
	return func() {
		s.Stop()
		s.Config.Dir = copied
		s.Restart()
	}
}

func TestDevicesGiveBackWhatARestoredServerHasLost(t *testing.T) {
	w := newWorld(t)
	stolen := w.bob.another()
	deleted := w.alice.send("Deleted", w.bob.address())
	restore := backUp(t, w.b)

	file := noise(500_000)
	large := w.alice.delivered(w.alice.Send(w.alice.ctx, ua.Draft{To: []string{w.bob.address()}, Subject: "Large", Attachments: attach("f", file)}))
	invite := w.bob.mailbox("orders", ua.TargetOptions{}, target.Rights{})
	w.alice.send("Order", invite.Link())
	w.bob.sync()
	w.bob.body(large)
	w.bob.ok(errors.Join(w.bob.SetFlag(ua.Flagged, true, large), w.bob.Remove(deleted), w.bob.CloseTarget("orders"), w.bob.Revoke(w.bob.ctx, stolen.DeviceName())))
	w.bob.sync()

	restore()
	w.alice.send("Since", w.bob.address())
	w.bob.has(ua.All, "Large", "Order", "Since")
	equal(t, "warned", w.bob.warned("lost some of its history"), true)
	again := w.bob.recovered()
	again.has(ua.All, "Large", "Order", "Since")
	equal(t, "attachment", bytes.Equal(again.attachments(large)["f"], file), true)
	equal(t, "flagged", again.message(large).Has(ua.Flagged), true)
	equal(t, "still revoked", errors.Is(stolen.Sync(stolen.ctx), wire.Denied), true)
	equal(t, "still closed", errors.Is(w.alice.await(w.alice.start("Late", invite.Link()), nil).Err(), wire.Closed), true)
}

func TestAPostLostFromARestoredQueueIsSentAgain(t *testing.T) {
	w := newWorld(t)
	w.bob.send("Hello", w.alice.address())
	w.alice.sync()
	w.alice.sync()
	restore := backUp(t, w.a)
	w.peering.Cut()
	// No sync follows, so only the confirmation shows what the server has lost.
	sent := w.alice.start("Queued", w.bob.address())
	equal(t, "status", sent.Status(), wire.Queued)
	restore()
	w.peering.Heal()
	w.alice.delivered(sent, nil)
	w.bob.has(ua.Inbox, "Queued")
	w.alice.recovered().has(ua.Sent, "Queued")
}

func TestALaterConfirmationDoesNotHideARestore(t *testing.T) {
	w := newWorld(t)
	carol := join(t, w.a, w.a.AddUser("carol"))
	id := w.alice.send("First", w.bob.address())
	w.alice.sync()
	restore := backUp(t, w.a)
	w.peering.Cut()
	sent := w.alice.start("Queued", w.bob.address())
	restore()
	w.peering.Heal()
	for range 3 {
		carol.send("Busy", carol.address())
	}
	w.alice.ok(errors.Join(w.alice.SetFlag(ua.Flagged, true, id), w.alice.Flush(w.alice.ctx)))
	w.alice.delivered(sent, nil)
	w.bob.has(ua.Inbox, "First", "Queued")
}

func TestABodyThatCannotBeGivenBackYetHoldsUpNothing(t *testing.T) {
	w := newWorld(t)
	restore, raw := backUp(t, w.b), noise(500_000)
	unread := w.alice.delivered(w.alice.SendRaw(w.alice.ctx, []string{w.bob.address()}, bytes.NewReader(raw)))
	w.alice.send("Small", w.bob.address())
	w.bob.sync()
	w.a.Stop()
	restore()
	w.bob.send("Note", w.bob.address())
	equal(t, "warned", w.bob.warned("still lacks"), true)
	w.bob.recovered().has(ua.All, "Small", "Note")

	// Its sender's server has a copy.
	w.a.Restart()
	w.b.Advance(2 * time.Hour)
	w.bob.sync()
	w.a.Stop()
	equal(t, "body", bytes.Equal(w.bob.recovered().body(unread), raw), true)
}

func TestFetchedBodiesOutliveEveryServer(t *testing.T) {
	w := newWorld(t)
	raw := noise(500_000)
	id := w.alice.delivered(w.alice.SendRaw(w.alice.ctx, []string{w.bob.address()}, bytes.NewReader(raw)))
	w.bob.sync()
	equal(t, "fetched", must(w.bob.FetchBodies(w.bob.ctx))(t), 1)
	equal(t, "fetched again", must(w.bob.FetchBodies(w.bob.ctx))(t), 0)
	w.a.Stop()
	w.b.Stop()
	equal(t, "body", bytes.Equal(w.bob.body(id), raw), true)
}

func TestADeviceAndAnAccountThatARestoreLostJoinAgainWithTheirMail(t *testing.T) {
	w := newWorld(t)
	restore := backUp(t, w.b)
	phone, carol := w.bob.another(), join(t, w.b, w.b.AddUser("carol"))
	w.alice.send("Hello", w.bob.address(), carol.address())
	phone.sync()
	carol.sync()
	restore()

	_, _, err := ua.Join(phone.ctx, phone.dir, must(w.bob.AddSendOnlyDevice(w.bob.ctx))(t), phone.options())
	equal(t, "a link that only sends is refused", err != nil, true)
	for d, link := range map[*device]wire.JoinLink{phone: must(w.bob.AddDevice(w.bob.ctx))(t), carol: w.b.AddUser("carol")} {
		equal(t, "refused", errors.Is(d.Sync(d.ctx), wire.Denied), true)
		d.Close()
		agent, phrase, err := ua.Join(d.ctx, d.dir, link, d.options())
		d.ok(err)
		d.Agent = agent
		equal(t, "a new phrase", phrase, nil)
		d.has(ua.Inbox, "Hello")
	}
	w.bob.has(ua.Inbox, "Hello")
	carol.recovered().has(ua.Inbox, "Hello")
}

func TestARestoreDoesNotReviveTheLinkOfARevokedDevice(t *testing.T) {
	w := newWorld(t)
	link := must(w.bob.AddDevice(w.bob.ctx))(t)
	restore := backUp(t, w.b)
	stolen := join(t, w.b, link)
	w.bob.ok(w.bob.Revoke(w.bob.ctx, stolen.DeviceName()))
	restore()
	w.bob.sync()
	for _, dir := range []string{stolen.dir, t.TempDir()} {
		_, _, err := ua.Join(stolen.ctx, dir, link, stolen.options())
		equal(t, "the link is void", errors.Is(err, wire.Expired), true)
	}
}
