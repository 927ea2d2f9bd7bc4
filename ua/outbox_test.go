package ua_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// outboxShows syncs until the only delivery of a message has a status and reason.
func (d *device) outboxShows(id tism.ID, status wire.Status, kind error) {
	d.t.Helper()
	tatest.Eventually(d.t, "the outbox shows "+string(status), func() bool {
		d.sync()
		for each, err := range d.Outbox() {
			if d.ok(err); each.Message == id && each.Status == status && errors.Is(each.Reason, kind) {
				return true
			}
		}
		return false
	})
}

func TestOfflineMailWaitsInTheOutbox(t *testing.T) {
	w := newWorld(t)
	w.a.Door.Cut()
	sent, doomed := w.alice.start("Later", w.bob.address()), w.alice.start("Lost", "nobody@b.example")
	equal(t, "status", sent.Status(), wire.Local)
	equal(t, "sync is offline", errors.Is(w.alice.Sync(w.alice.ctx), ua.ErrOffline), true)
	equal(t, "copies in sent", len(w.alice.list(ua.Sent)), 2)

	w.a.Door.Heal()
	w.alice.Close()
	w.alice.Agent = must(ua.Open(w.alice.dir, w.alice.options()))(t)
	w.alice.delivered(sent, nil)
	w.bob.has(ua.Inbox, "Later")
	w.alice.outboxShows(doomed.ID, wire.Failed, wire.NotFound)
	w.alice.has(ua.Inbox, "Undelivered: Lost")
}

func TestMailWaitsForTheRecipientsServer(t *testing.T) {
	w := newWorld(t)
	carol := join(t, w.b, w.b.AddUser("carol"))
	w.alice.send("First", w.bob.address())
	w.b.Stop()
	known, unknown := w.alice.start("Second", w.bob.address()), w.alice.start("Hello", carol.address())
	equal(t, "to someone known", known.Status(), wire.Queued)
	equal(t, "to someone whose key cannot be fetched", unknown.Status(), wire.Local)
	equal(t, "reason", errors.Is(unknown.Deliveries[0].Reason, wire.Unavailable), true)

	w.b.Restart()
	tatest.Eventually(t, "bob has it", func() bool { w.bob.sync(); return len(w.bob.list(ua.Inbox)) == 2 })
	// A script that only ever sends must still get its earlier mail out.
	w.alice.start("Third", w.bob.address())
	equal(t, "left on the device", len(must(w.alice.Unsent())(t)), 0)
	w.alice.delivered(unknown, nil)
	carol.has(ua.Inbox, "Hello")
}

func TestAFailureIsNoticedOnceOnAllDevices(t *testing.T) {
	w := newWorld(t)
	phone := w.alice.another()
	w.alice.send("First", w.bob.address())
	w.peering.Cut()
	sent := w.alice.start("Doomed", w.bob.address())
	phone.outboxShows(sent.ID, wire.Queued, wire.Unavailable)
	w.a.Advance(5*24*time.Hour + time.Hour)
	equal(t, "failure", errors.Is(w.alice.await(sent, nil).Err(), wire.Expired), true)
	for _, d := range []*device{phone, w.alice} {
		d.has(ua.Inbox, "Undelivered: Doomed")
		if text := string(d.body(d.list(ua.Inbox)[0].ID)); !strings.Contains(text, `bob@b.example. The reason given was "no receipt in five days`) {
			t.Errorf("the notice says %q", text)
		}
	}
	phone.ok(phone.Remove(phone.list(ua.Inbox)[0].ID))
	phone.sync()
	w.alice.has(ua.Inbox)
	w.alice.recovered().has(ua.Inbox)
}

func TestARecipientWhoCannotBeFoundIsGivenUpAfterFiveDays(t *testing.T) {
	w := newWorld(t)
	w.b.Stop()
	sent := w.alice.start("Hello", w.bob.address())
	w.a.Advance(5*24*time.Hour + time.Hour)
	w.alice.outboxShows(sent.ID, wire.Failed, wire.Expired)
	w.alice.has(ua.Inbox, "Undelivered: Hello")
}

func TestCancel(t *testing.T) {
	w := newWorld(t)
	first := w.alice.send("First", w.bob.address())
	w.peering.Cut()
	queued := w.alice.start("Queued", w.bob.address())
	w.a.Door.Cut()
	local := w.alice.start("Local", w.bob.address())
	equal(t, "a local message", errors.Is(must(w.alice.Cancel(w.alice.ctx, local.ID.String()))(t).Err(), wire.Cancelled), true)
	w.a.Door.Heal()
	equal(t, "a queued message", errors.Is(must(w.alice.Cancel(w.alice.ctx, queued.ID.String()))(t).Err(), wire.Cancelled), true)
	equal(t, "a delivered message", must(w.alice.Cancel(w.alice.ctx, first.String()))(t).Status(), wire.Delivered)
	w.peering.Heal()
	w.alice.send("Last", w.bob.address())
	w.bob.has(ua.Inbox, "First", "Last")
	w.alice.has(ua.Inbox)
}

func smallQuota(c *ta.Config) { c.Quota = 2 << 20 }

func TestAFullQuotaComesBackAndDeletingFreesIt(t *testing.T) {
	w := newWorld(t, smallQuota)
	send := func(d *device, to string, size int) ua.Outgoing {
		return must(d.SendRaw(d.ctx, []string{to}, bytes.NewReader(noise(size))))(t)
	}
	if err := w.alice.await(send(w.alice, w.bob.address(), 3<<20), nil).Err(); err == nil || !strings.Contains(err.Error(), "quota") {
		t.Errorf("a message larger than the quota gave %v", err)
	}
	w.bob.send("Write to me", w.alice.address())
	first := w.alice.delivered(send(w.alice, w.bob.address(), 1500<<10), nil)
	second := send(w.alice, w.bob.address(), 1400<<10)
	w.alice.outboxShows(second.ID, wire.Queued, wire.Full)
	equal(t, "bob's own sending", errors.Is(send(w.bob, w.alice.address(), 1300<<10).Err(), wire.Full), true)
	w.bob.has(ua.Sent, "Write to me")

	w.bob.sync()
	w.bob.ok(w.bob.Remove(first))
	w.bob.sync()
	tatest.Operate(w.a, wire.Retry, "")
	w.alice.delivered(second, nil)
}

func TestLargeTransfersResume(t *testing.T) {
	w := newWorld(t)
	const size = 12 << 20
	raw := noise(size)
	resumed := func(d *device, phase ua.Phase) {
		t.Helper()
		first := d.transfers[slices.IndexFunc(d.transfers, func(each ua.Transfer) bool { return each.Phase == phase })]
		if last := d.transfers[len(d.transfers)-1]; first.Done < size/4 || last != (ua.Transfer{Phase: phase, Done: size, Total: size, Ended: true}) {
			t.Errorf("%s went from %+v to %+v", phase, first, last)
		}
	}

	w.a.Door.CutAfter(size * 2 / 3)
	sent := must(w.alice.SendRaw(w.alice.ctx, []string{w.bob.address()}, bytes.NewReader(raw)))(t)
	equal(t, "status", sent.Status(), wire.Local)
	w.a.Restart()
	w.a.Door.Heal()
	w.alice.transfers = nil
	w.alice.delivered(sent, nil)
	resumed(w.alice, ua.Uploading)

	w.bob.sync()
	w.b.Door.CutAfter(size * 2 / 3)
	_, err := w.bob.Body(w.bob.ctx, sent.ID)
	equal(t, "interrupted", errors.Is(err, ua.ErrOffline), true)
	w.b.Door.Heal()
	w.bob.transfers = nil
	equal(t, "body", bytes.Equal(w.bob.body(sent.ID), raw), true)
	resumed(w.bob, ua.Downloading)
}

func TestALostAnswerSendsNothingTwice(t *testing.T) {
	w := newWorld(t)
	var want []string
	for i := range 24 {
		// The cut falls on every part of the exchange in turn.
		w.a.Door.CutAfter(int64(1 + i*700))
		want = append(want, strings.Repeat("x", i+1))
		sent := w.alice.start(want[i], w.bob.address())
		w.a.Door.Heal()
		w.alice.delivered(sent, nil)
	}
	w.bob.has(ua.Inbox, want...)
	w.alice.recovered().has(ua.Sent, want...)
}

func TestDeletingWorksFarOverALoweredQuota(t *testing.T) {
	w := newWorld(t)
	id := w.alice.delivered(w.alice.SendRaw(w.alice.ctx, []string{w.bob.address()}, io.LimitReader(zeros{}, 66<<20)))
	tatest.Operate(w.b, wire.SetQuota, wire.Account{Name: "bob", Quota: 1 << 20})
	equal(t, "even filing is refused", errors.Is(w.bob.Sync(w.bob.ctx), wire.Full), true)
	w.bob.ok(w.bob.Remove(id))
	w.bob.ok(w.bob.Flush(w.bob.ctx))
	w.bob.send("Room again", w.alice.address())
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestMailWaitsForRoomOnTheServersDisk(t *testing.T) {
	w := newWorld(t)
	w.a.Config.Headroom = 1 << 60
	w.a.Restart()
	sent := w.alice.start("Later", w.bob.address())
	equal(t, "status", sent.Status(), wire.Local)
	equal(t, "reason", errors.Is(sent.Deliveries[0].Reason, wire.DiskFull), true)
	w.a.Config.Headroom = 0
	w.a.Restart()
	w.alice.delivered(sent, nil)
}

func TestTheOnlyCopyOfAWaitingForwardIsNotDeleted(t *testing.T) {
	w := newWorld(t)
	id := w.alice.delivered(w.alice.SendRaw(w.alice.ctx, []string{w.bob.address()}, bytes.NewReader(noise(500_000))))
	w.bob.sync()
	w.b.Door.Cut()
	sent := must(w.bob.Forward(w.bob.ctx, id, ua.Draft{To: []string{w.alice.address()}}))(t)
	equal(t, "deleting is refused", w.bob.Remove(id) != nil, true)
	w.b.Door.Heal()
	w.bob.delivered(sent, nil)
	w.bob.ok(w.bob.Remove(id))
}
