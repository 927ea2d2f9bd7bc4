package outbox_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestOfflineMailWaitsInTheOutbox(t *testing.T) {
	w := uatest.NewWorld(t)
	w.A.Door.Cut()
	sent, doomed := w.Alice.Start("Later", w.Bob.Addr()), w.Alice.Start("Lost", "nobody@b.example")
	check.Equal(t, "status", sent.Status(), wire.Local)
	check.Equal(t, "sync is offline", errors.Is(w.Alice.Sync(w.Alice.Ctx), ua.ErrOffline), true)
	check.Equal(t, "copies in sent", len(w.Alice.MustList(ua.Sent)), 2)

	w.A.Door.Heal()
	w.Alice.Close()
	w.Alice.Agent = check.Must(ua.Open(w.Alice.Dir, w.Alice.Options()))(t)
	w.Alice.Delivered(sent, nil)
	w.Bob.Has(ua.Inbox, "Later")
	w.Alice.OutboxShows(doomed.ID, wire.Failed, wire.NotFound)
	w.Alice.Has(ua.Inbox, "Undelivered: Lost")
}

func TestMailWaitsForTheRecipientsServer(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.B, w.B.AddUser("carol"))
	w.Alice.Deliver("First", w.Bob.Addr())
	w.B.Stop()
	known, unknown := w.Alice.Start("Second", w.Bob.Addr()), w.Alice.Start("Hello", carol.Addr())
	check.Equal(t, "to someone known", known.Status(), wire.Queued)
	check.Equal(t, "to someone whose key cannot be fetched", unknown.Status(), wire.Local)
	check.Equal(t, "reason", errors.Is(unknown.Deliveries[0].Reason, wire.Unavailable), true)

	w.B.Restart()
	check.Eventually(t, "bob has it", func() bool { w.Bob.MustSync(); return len(w.Bob.MustList(ua.Inbox)) == 2 })
	// A script that only ever sends must still get its earlier mail out.
	w.Alice.Start("Third", w.Bob.Addr())
	check.Equal(t, "left on the device", len(check.Must(w.Alice.Unsent())(t)), 0)
	w.Alice.Delivered(unknown, nil)
	carol.Has(ua.Inbox, "Hello")
}

func TestAFailureIsNoticedOnceOnAllDevices(t *testing.T) {
	w := uatest.NewWorld(t)
	phone := w.Alice.Another()
	w.Alice.Deliver("First", w.Bob.Addr())
	w.Peering.Cut()
	sent := w.Alice.Start("Doomed", w.Bob.Addr())
	phone.OutboxShows(sent.ID, wire.Queued, wire.Unavailable)
	w.A.Advance(5*24*time.Hour + time.Hour)
	check.Equal(t, "failure", errors.Is(w.Alice.MustAwait(sent, nil).Err(), wire.Expired), true)
	for _, d := range []*uatest.Device{phone, w.Alice} {
		d.Has(ua.Inbox, "Undelivered: Doomed")
		if text := string(d.MustBody(d.MustList(ua.Inbox)[0].ID)); !strings.Contains(text, `bob@b.example. The reason given was "no receipt in five days`) {
			t.Errorf("the notice says %q", text)
		}
	}
	phone.OK(phone.Remove(phone.MustList(ua.Inbox)[0].ID))
	phone.MustSync()
	w.Alice.Has(ua.Inbox)
	w.Alice.Recovered().Has(ua.Inbox)
}

func TestARecipientWhoCannotBeFoundIsGivenUpAfterFiveDays(t *testing.T) {
	w := uatest.NewWorld(t)
	w.B.Stop()
	sent := w.Alice.Start("Hello", w.Bob.Addr())
	w.A.Advance(5*24*time.Hour + time.Hour)
	w.Alice.OutboxShows(sent.ID, wire.Failed, wire.Expired)
	w.Alice.Has(ua.Inbox, "Undelivered: Hello")
}

func TestCancel(t *testing.T) {
	w := uatest.NewWorld(t)
	first := w.Alice.Deliver("First", w.Bob.Addr())
	w.Peering.Cut()
	queued := w.Alice.Start("Queued", w.Bob.Addr())
	w.A.Door.Cut()
	local := w.Alice.Start("Local", w.Bob.Addr())
	check.Equal(t, "a local message", errors.Is(check.Must(w.Alice.Cancel(w.Alice.Ctx, local.ID.String()))(t).Err(), wire.Cancelled), true)
	w.A.Door.Heal()
	check.Equal(t, "a queued message", errors.Is(check.Must(w.Alice.Cancel(w.Alice.Ctx, queued.ID.String()))(t).Err(), wire.Cancelled), true)
	check.Equal(t, "a delivered message", check.Must(w.Alice.Cancel(w.Alice.Ctx, first.String()))(t).Status(), wire.Delivered)
	w.Peering.Heal()
	w.Alice.Deliver("Last", w.Bob.Addr())
	w.Bob.Has(ua.Inbox, "First", "Last")
	w.Alice.Has(ua.Inbox)
}

func smallQuota(c *ta.Config) { c.Quota = 2 << 20 }

func TestAFullQuotaComesBackAndDeletingFreesIt(t *testing.T) {
	w := uatest.NewWorld(t, smallQuota)
	send := func(d *uatest.Device, to string, size int) ua.Outgoing {
		return check.Must(d.SendRaw(d.Ctx, []string{to}, bytes.NewReader(uatest.Noise(size))))(t)
	}
	if err := w.Alice.MustAwait(send(w.Alice, w.Bob.Addr(), 3<<20), nil).Err(); err == nil || !strings.Contains(err.Error(), "quota") {
		t.Errorf("a message larger than the quota gave %v", err)
	}
	w.Bob.Deliver("Write to me", w.Alice.Addr())
	first := w.Alice.Delivered(send(w.Alice, w.Bob.Addr(), 1500<<10), nil)
	second := send(w.Alice, w.Bob.Addr(), 1400<<10)
	w.Alice.OutboxShows(second.ID, wire.Queued, wire.Full)
	check.Equal(t, "bob's own sending", errors.Is(send(w.Bob, w.Alice.Addr(), 1300<<10).Err(), wire.Full), true)
	w.Bob.Has(ua.Sent, "Write to me")

	w.Bob.MustSync()
	w.Bob.OK(w.Bob.Remove(first))
	w.Bob.MustSync()
	tatest.Operate(w.A, wire.Retry, "")
	w.Alice.Delivered(second, nil)
}

func TestLargeTransfersResume(t *testing.T) {
	w := uatest.NewWorld(t)
	const size = 12 << 20
	raw := uatest.Noise(size)
	resumed := func(d *uatest.Device, phase ua.Phase) {
		t.Helper()
		first := d.Transfers[slices.IndexFunc(d.Transfers, func(each ua.Transfer) bool { return each.Phase == phase })]
		if last := d.Transfers[len(d.Transfers)-1]; first.Done < size/4 || last != (ua.Transfer{Phase: phase, Done: size, Total: size, Ended: true}) {
			t.Errorf("%s went from %+v to %+v", phase, first, last)
		}
	}

	w.A.Door.CutAfter(size * 2 / 3)
	sent := check.Must(w.Alice.SendRaw(w.Alice.Ctx, []string{w.Bob.Addr()}, bytes.NewReader(raw)))(t)
	check.Equal(t, "status", sent.Status(), wire.Local)
	w.A.Restart()
	w.A.Door.Heal()
	w.Alice.Transfers = nil
	w.Alice.Delivered(sent, nil)
	resumed(w.Alice, ua.Uploading)

	w.Bob.MustSync()
	w.B.Door.CutAfter(size * 2 / 3)
	_, err := w.Bob.Body(w.Bob.Ctx, sent.ID)
	check.Equal(t, "interrupted", errors.Is(err, ua.ErrOffline), true)
	w.B.Door.Heal()
	w.Bob.Transfers = nil
	check.Equal(t, "body", bytes.Equal(w.Bob.MustBody(sent.ID), raw), true)
	resumed(w.Bob, ua.Downloading)
}

func TestALostAnswerSendsNothingTwice(t *testing.T) {
	w := uatest.NewWorld(t)
	var want []string
	for i := range 24 {
		// The cut falls on every part of the exchange in turn.
		w.A.Door.CutAfter(int64(1 + i*700))
		want = append(want, strings.Repeat("x", i+1))
		sent := w.Alice.Start(want[i], w.Bob.Addr())
		w.A.Door.Heal()
		w.Alice.Delivered(sent, nil)
	}
	w.Bob.Has(ua.Inbox, want...)
	w.Alice.Recovered().Has(ua.Sent, want...)
}

func TestDeletingWorksFarOverALoweredQuota(t *testing.T) {
	w := uatest.NewWorld(t)
	id := w.Alice.Delivered(w.Alice.SendRaw(w.Alice.Ctx, []string{w.Bob.Addr()}, io.LimitReader(zeros{}, 66<<20)))
	tatest.Operate(w.B, wire.SetQuota, wire.Account{Name: "bob", Quota: 1 << 20})
	check.Equal(t, "even filing is refused", errors.Is(w.Bob.Sync(w.Bob.Ctx), wire.Full), true)
	w.Bob.OK(w.Bob.Remove(id))
	w.Bob.OK(w.Bob.Flush(w.Bob.Ctx))
	w.Bob.Deliver("Room again", w.Alice.Addr())
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestMailWaitsForRoomOnTheServersDisk(t *testing.T) {
	w := uatest.NewWorld(t)
	w.A.Config.Headroom = 1 << 60
	w.A.Restart()
	sent := w.Alice.Start("Later", w.Bob.Addr())
	check.Equal(t, "status", sent.Status(), wire.Local)
	check.Equal(t, "reason", errors.Is(sent.Deliveries[0].Reason, wire.DiskFull), true)
	w.A.Config.Headroom = 0
	w.A.Restart()
	w.Alice.Delivered(sent, nil)
}

func TestTheOnlyCopyOfAWaitingForwardIsNotDeleted(t *testing.T) {
	w := uatest.NewWorld(t)
	id := w.Alice.Delivered(w.Alice.SendRaw(w.Alice.Ctx, []string{w.Bob.Addr()}, bytes.NewReader(uatest.Noise(500_000))))
	w.Bob.MustSync()
	w.B.Door.Cut()
	sent := check.Must(w.Bob.Forward(w.Bob.Ctx, id, ua.Draft{To: []string{w.Alice.Addr()}}))(t)
	check.Equal(t, "deleting is refused", w.Bob.Remove(id) != nil, true)
	w.B.Door.Heal()
	w.Bob.Delivered(sent, nil)
	w.Bob.OK(w.Bob.Remove(id))
}
