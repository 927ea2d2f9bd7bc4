package device_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestARunningAgentHearsOfMailAndOutlastsAnOutage(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Bob.KeepRunning()
	w.Alice.Deliver("One", w.Bob.Addr())
	w.Bob.AwaitMessages(ua.Inbox, 1)

	phone := w.Bob.Another()
	w.B.Door.Cut()
	w.Bob.MustExpunge(ua.Inbox, 1)
	w.Bob.Refresh(w.Bob.Ctx)
	w.Alice.Deliver("Two", w.Bob.Addr())
	w.B.Door.Heal()
	w.Bob.AwaitMessages(ua.Inbox, 1)
	check.Eventually(t, "the deletion has reached the phone", func() bool { phone.MustSync(); return len(phone.MustList(ua.Inbox)) == 1 })
	phone.Has(ua.Inbox, "Two")
}
