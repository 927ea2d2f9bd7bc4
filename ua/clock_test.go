package ua_test

import (
	"errors"
	"testing"
	"time"

	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

const day = 24 * time.Hour

// aYearAhead does something while the device's clock is wrong.
func (d *device) aYearAhead(do func()) {
	reopen := func(options ua.Options) {
		d.Close()
		d.Agent = must(ua.Open(d.dir, options))(d.t)
	}
	wrong := d.options()
	wrong.Clock = func() time.Time { return d.server.Now().Add(365 * day) }
	reopen(wrong)
	do()
	reopen(d.options())
}

func TestChangesMadeWithAWrongClockGoOutOnceItIsRight(t *testing.T) {
	w := newWorld(t)
	kept, deleted := w.alice.send("Kept", w.bob.address()), w.alice.send("Deleted", w.bob.address())
	w.bob.sync()
	w.bob.aYearAhead(func() {
		w.bob.ok(errors.Join(w.bob.SetFlag(ua.Flagged, true, kept), w.bob.Remove(deleted)))
		equal(t, "early", errors.Is(w.bob.Flush(w.bob.ctx), wire.Early), true)
	})
	w.bob.send("Later", w.alice.address())
	again := w.bob.recovered()
	again.has(ua.All, "Kept")
	equal(t, "flagged", again.message(kept).Has(ua.Flagged), true)
}

func TestOnlineAWrongClockStopsNothing(t *testing.T) {
	w := newWorld(t)
	w.b.Stop()
	waiting := w.alice.start("Waiting", w.bob.address())
	w.alice.aYearAhead(func() {
		id := w.alice.send("Note", w.alice.address())
		w.alice.ok(w.alice.SetFlag(ua.Flagged, true, id))
		w.alice.sync()
		equal(t, "warned", w.alice.warned("clocks"), true)
	})
	w.b.Restart()
	w.alice.delivered(waiting, nil)
	w.alice.recovered().has(ua.Sent, "Waiting", "Note")
}

func TestAWrongClockExpiresNothing(t *testing.T) {
	w := newWorld(t)
	w.alice.send("Fresh", w.bob.mailbox("month", ua.TargetOptions{ExpireAfter: 30 * day}, target.Rights{}).Link())
	w.bob.sync()
	w.bob.aYearAhead(w.bob.sync)
	w.bob.has("month", "Fresh")
}

func TestMailDatedFarAheadFailsAndHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	w.alice.send("First", w.bob.address())
	var sent ua.Outgoing
	w.a.Door.Cut()
	w.alice.aYearAhead(func() { sent = w.alice.start("Ahead", w.bob.address()) })
	w.a.Door.Heal()
	w.alice.send("Right", w.bob.address())
	w.alice.outboxShows(sent.ID, wire.Failed, wire.Expired)
	w.alice.has(ua.Inbox, "Undelivered: Ahead")
	w.bob.has(ua.Inbox, "First", "Right")
}

func TestADeletionThatExpiredOfflineHoldsUpNothing(t *testing.T) {
	w := newWorld(t)
	id := w.alice.send("Code", w.bob.mailbox("codes", ua.TargetOptions{ExpireAfter: time.Hour}, target.Rights{}).Link())
	w.bob.sync()
	w.bob.ok(w.bob.Remove(id))
	w.a.Advance(2 * time.Hour)
	w.b.Advance(2 * time.Hour)
	w.bob.sync()
	w.bob.send("Later", w.alice.address())
	w.alice.has(ua.Inbox, "Later")
}

func TestADeviceThatWasAwayLearnsThatItsMailArrived(t *testing.T) {
	w := newWorld(t)
	sent := w.alice.start("Hello", w.bob.address())
	tatest.Eventually(t, "it is delivered", func() bool { return len(tatest.Operate(w.a, wire.Queue, nil)) == 0 })
	used := func() int64 { return tatest.Operate(w.a, wire.Report, wire.Nothing{}).Used }
	before := used()
	w.a.Advance(32 * day)
	tatest.Eventually(t, "the outcome is forgotten", func() bool { return used() < before })
	w.alice.delivered(sent, nil)
	w.bob.has(ua.Inbox, "Hello")
}
