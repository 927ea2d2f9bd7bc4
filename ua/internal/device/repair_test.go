package device_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestDevicesGiveBackWhatARestoredServerHasLost(t *testing.T) {
	w := uatest.NewWorld(t)
	stolen := w.Bob.Another()
	deleted := w.Alice.Deliver("Deleted", w.Bob.Addr())
	restore := uatest.BackUp(t, w.B)

	file := uatest.Noise(500_000)
	large := w.Alice.Delivered(w.Alice.Send(w.Alice.Ctx, ua.Draft{To: []string{w.Bob.Addr()}, Subject: "Large", Attachments: uatest.Attach("f", file)}))
	invite := w.Bob.NewMailbox("orders", ua.TargetOptions{}, target.Rights{})
	w.Alice.Deliver("Order", invite.Link())
	w.Bob.MustSync()
	w.Bob.MustBody(large)
	w.Bob.OK(errors.Join(w.Bob.SetFlag(ua.Flagged, true, large), w.Bob.Remove(deleted), w.Bob.CloseTarget("orders"), w.Bob.Revoke(w.Bob.Ctx, stolen.DeviceName())))
	w.Bob.MustSync()

	restore()
	w.Alice.Deliver("Since", w.Bob.Addr())
	w.Bob.Has(ua.All, "Large", "Order", "Since")
	check.Equal(t, "warned", w.Bob.Warned("lost some of its history"), true)
	again := w.Bob.Recovered()
	again.Has(ua.All, "Large", "Order", "Since")
	check.Equal(t, "attachment", bytes.Equal(again.Attachments(large)["f"], file), true)
	check.Equal(t, "flagged", again.MustMessage(large).Has(ua.Flagged), true)
	check.Equal(t, "still revoked", errors.Is(stolen.Sync(stolen.Ctx), wire.Denied), true)
	check.Equal(t, "still closed", errors.Is(w.Alice.MustAwait(w.Alice.Start("Late", invite.Link()), nil).Err(), wire.Closed), true)
}

func TestAPostLostFromARestoredQueueIsSentAgain(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.Deliver("Hello", w.Alice.Addr())
	w.Alice.MustSync()
	w.Alice.MustSync()
	restore := uatest.BackUp(t, w.A)
	w.Peering.Cut()
	// No sync follows, so only the confirmation shows what the server has lost.
	sent := w.Alice.Start("Queued", w.Bob.Addr())
	check.Equal(t, "status", sent.Status(), wire.Queued)
	restore()
	w.Peering.Heal()
	w.Alice.Delivered(sent, nil)
	w.Bob.Has(ua.Inbox, "Queued")
	w.Alice.Recovered().Has(ua.Sent, "Queued")
}

func TestALaterConfirmationDoesNotHideARestore(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.A, w.A.AddUser("carol"))
	id := w.Alice.Deliver("First", w.Bob.Addr())
	w.Alice.MustSync()
	restore := uatest.BackUp(t, w.A)
	w.Peering.Cut()
	sent := w.Alice.Start("Queued", w.Bob.Addr())
	restore()
	w.Peering.Heal()
	for range 3 {
		carol.Deliver("Busy", carol.Addr())
	}
	w.Alice.OK(errors.Join(w.Alice.SetFlag(ua.Flagged, true, id), w.Alice.Flush(w.Alice.Ctx)))
	w.Alice.Delivered(sent, nil)
	w.Bob.Has(ua.Inbox, "First", "Queued")
}

func TestABodyThatCannotBeGivenBackYetHoldsUpNothing(t *testing.T) {
	w := uatest.NewWorld(t)
	restore, raw := uatest.BackUp(t, w.B), uatest.Noise(500_000)
	unread := w.Alice.Delivered(w.Alice.SendRaw(w.Alice.Ctx, []string{w.Bob.Addr()}, bytes.NewReader(raw)))
	w.Alice.Deliver("Small", w.Bob.Addr())
	w.Bob.MustSync()
	w.A.Stop()
	restore()
	w.Bob.Deliver("Note", w.Bob.Addr())
	check.Equal(t, "warned", w.Bob.Warned("still lacks"), true)
	w.Bob.Recovered().Has(ua.All, "Small", "Note")

	// Its sender's server has a copy.
	w.A.Restart()
	w.B.Advance(2 * time.Hour)
	w.Bob.MustSync()
	w.A.Stop()
	check.Equal(t, "body", bytes.Equal(w.Bob.Recovered().MustBody(unread), raw), true)
}

func TestFetchedBodiesOutliveEveryServer(t *testing.T) {
	w := uatest.NewWorld(t)
	raw := uatest.Noise(500_000)
	id := w.Alice.Delivered(w.Alice.SendRaw(w.Alice.Ctx, []string{w.Bob.Addr()}, bytes.NewReader(raw)))
	w.Bob.MustSync()
	check.Equal(t, "fetched", check.Must(w.Bob.FetchBodies(w.Bob.Ctx))(t), 1)
	check.Equal(t, "fetched again", check.Must(w.Bob.FetchBodies(w.Bob.Ctx))(t), 0)
	w.A.Stop()
	w.B.Stop()
	check.Equal(t, "body", bytes.Equal(w.Bob.MustBody(id), raw), true)
}

func TestADeviceAndAnAccountThatARestoreLostJoinAgainWithTheirMail(t *testing.T) {
	w := uatest.NewWorld(t)
	restore := uatest.BackUp(t, w.B)
	phone, carol := w.Bob.Another(), uatest.Join(t, w.B, w.B.AddUser("carol"))
	w.Alice.Deliver("Hello", w.Bob.Addr(), carol.Addr())
	phone.MustSync()
	carol.MustSync()
	restore()

	_, _, err := ua.Join(phone.Ctx, phone.Dir, check.Must(w.Bob.AddSendOnlyDevice(w.Bob.Ctx))(t), phone.Options())
	check.Equal(t, "a link that only sends is refused", err != nil, true)
	for d, link := range map[*uatest.Device]wire.JoinLink{phone: check.Must(w.Bob.AddDevice(w.Bob.Ctx))(t), carol: w.B.AddUser("carol")} {
		check.Equal(t, "refused", errors.Is(d.Sync(d.Ctx), wire.Denied), true)
		d.Close()
		agent, phrase, err := ua.Join(d.Ctx, d.Dir, link, d.Options())
		d.OK(err)
		d.Agent = agent
		check.Equal(t, "a new phrase", phrase, nil)
		d.Has(ua.Inbox, "Hello")
	}
	w.Bob.Has(ua.Inbox, "Hello")
	carol.Recovered().Has(ua.Inbox, "Hello")
}

func TestARestoreDoesNotReviveTheLinkOfARevokedDevice(t *testing.T) {
	w := uatest.NewWorld(t)
	link := check.Must(w.Bob.AddDevice(w.Bob.Ctx))(t)
	restore := uatest.BackUp(t, w.B)
	stolen := uatest.Join(t, w.B, link)
	w.Bob.OK(w.Bob.Revoke(w.Bob.Ctx, stolen.DeviceName()))
	restore()
	w.Bob.MustSync()
	for _, dir := range []string{stolen.Dir, t.TempDir()} {
		_, _, err := ua.Join(stolen.Ctx, dir, link, stolen.Options())
		check.Equal(t, "the link is void", errors.Is(err, wire.Expired), true)
	}
}
