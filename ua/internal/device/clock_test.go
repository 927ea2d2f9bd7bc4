package device_test

import (
	"errors"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

const day = 24 * time.Hour

// aYearAhead does something while the device's clock is wrong.
func aYearAhead(d *uatest.Device, do func()) {
	reopen := func(options ua.Options) {
		d.Close()
		d.Agent = check.Must(ua.Open(d.Dir, options))(d.T)
	}
	wrong := d.Options()
	wrong.Clock = func() time.Time { return d.Server.Now().Add(365 * day) }
	reopen(wrong)
	do()
	reopen(d.Options())
}

func TestChangesMadeWithAWrongClockGoOutOnceItIsRight(t *testing.T) {
	w := uatest.NewWorld(t)
	kept, deleted := w.Alice.Deliver("Kept", w.Bob.Addr()), w.Alice.Deliver("Deleted", w.Bob.Addr())
	w.Bob.MustSync()
	aYearAhead(w.Bob, func() {
		w.Bob.OK(errors.Join(w.Bob.SetFlag(ua.Flagged, true, kept), w.Bob.Remove(deleted)))
		check.Equal(t, "early", errors.Is(w.Bob.Flush(w.Bob.Ctx), wire.Early), true)
	})
	w.Bob.Deliver("Later", w.Alice.Addr())
	again := w.Bob.Recovered()
	again.Has(ua.All, "Kept")
	check.Equal(t, "flagged", again.MustMessage(kept).Has(ua.Flagged), true)
}

func TestOnlineAWrongClockStopsNothing(t *testing.T) {
	w := uatest.NewWorld(t)
	w.B.Stop()
	waiting := w.Alice.Start("Waiting", w.Bob.Addr())
	aYearAhead(w.Alice, func() {
		id := w.Alice.Deliver("Note", w.Alice.Addr())
		w.Alice.OK(w.Alice.SetFlag(ua.Flagged, true, id))
		w.Alice.MustSync()
		check.Equal(t, "warned", w.Alice.Warned("clocks"), true)
	})
	w.B.Restart()
	w.Alice.Delivered(waiting, nil)
	w.Alice.Recovered().Has(ua.Sent, "Waiting", "Note")
}

func TestAWrongClockExpiresNothing(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Alice.Deliver("Fresh", w.Bob.NewMailbox("month", ua.TargetOptions{ExpireAfter: 30 * day}, target.Rights{}).Link())
	w.Bob.MustSync()
	aYearAhead(w.Bob, w.Bob.MustSync)
	w.Bob.Has("month", "Fresh")
}

func TestMailDatedFarAheadFailsAndHoldsUpNoOther(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Alice.Deliver("First", w.Bob.Addr())
	var sent ua.Outgoing
	w.A.Door.Cut()
	aYearAhead(w.Alice, func() { sent = w.Alice.Start("Ahead", w.Bob.Addr()) })
	w.A.Door.Heal()
	w.Alice.Deliver("Right", w.Bob.Addr())
	w.Alice.OutboxShows(sent.ID, wire.Failed, wire.Expired)
	w.Alice.Has(ua.Inbox, "Undelivered: Ahead")
	w.Bob.Has(ua.Inbox, "First", "Right")
}

func TestADeletionThatExpiredOfflineHoldsUpNothing(t *testing.T) {
	w := uatest.NewWorld(t)
	id := w.Alice.Deliver("Code", w.Bob.NewMailbox("codes", ua.TargetOptions{ExpireAfter: time.Hour}, target.Rights{}).Link())
	w.Bob.MustSync()
	w.Bob.OK(w.Bob.Remove(id))
	w.A.Advance(2 * time.Hour)
	w.B.Advance(2 * time.Hour)
	w.Bob.MustSync()
	w.Bob.Deliver("Later", w.Alice.Addr())
	w.Alice.Has(ua.Inbox, "Later")
}

func TestADeviceThatWasAwayLearnsThatItsMailArrived(t *testing.T) {
	w := uatest.NewWorld(t)
	sent := w.Alice.Start("Hello", w.Bob.Addr())
	check.Eventually(t, "it is delivered", func() bool { return len(tatest.Operate(w.A, wire.Queue, nil)) == 0 })
	used := func() int64 { return tatest.Operate(w.A, wire.Report, wire.Nothing{}).Used }
	before := used()
	w.A.Advance(32 * day)
	check.Eventually(t, "the outcome is forgotten", func() bool { return used() < before })
	w.Alice.Delivered(sent, nil)
	w.Bob.Has(ua.Inbox, "Hello")
}
