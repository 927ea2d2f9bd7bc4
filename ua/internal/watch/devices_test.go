package watch_test

import (
	"os"
	"sync"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// setBack makes a device's clock slow.
func setBack(d *uatest.Device, by time.Duration) {
	d.Close()
	options := d.Options()
	options.Clock = func() time.Time { return d.Server.Now().Add(-by) }
	d.Agent = check.Must(ua.Open(d.Dir, options))(d.T)
}

func TestAnAlertArrivesOnceAndStaysDeleted(t *testing.T) {
	w := uatest.NewWorld(t)
	add(w.Bob, ua.Watch{Name: "all"}, "about")
	phone, tablet := w.Bob.Another(), w.Bob.Another()
	w.Alice.Deliver("One", w.Bob.Addr())
	w.Alice.Deliver("Two", w.Bob.Addr())
	var syncing sync.WaitGroup
	for _, d := range []*uatest.Device{w.Bob, w.Bob, phone} {
		syncing.Go(func() {
			if err := d.Sync(d.Ctx); err != nil {
				t.Error(err)
			}
		})
	}
	syncing.Wait()
	w.Bob.Has(ua.Alerts, "One", "Two")
	phone.Has(ua.Alerts, "One", "Two")

	w.Bob.OK(w.Bob.Remove(w.Bob.MustList(ua.Alerts)[0].ID))
	w.Bob.Has(ua.Alerts, "Two")
	phone.MustExpunge(ua.Alerts, phone.Numbers(ua.Alerts)[1])
	phone.Has(ua.Alerts)
	tablet.Has(ua.Alerts)
	w.Bob.Recovered().Has(ua.Alerts)
}

func TestADeviceThatIsPutBackRepeatsNoAlert(t *testing.T) {
	w := uatest.NewWorld(t)
	add(w.Bob, ua.Watch{Name: "all"}, "about")
	before := t.TempDir()
	check.OK(t, os.CopyFS(before, os.DirFS(w.Bob.Dir)))
	w.Alice.Deliver("One", w.Bob.Addr())
	w.Bob.Has(ua.Alerts, "One")
	w.Bob.Dir = before
	w.Bob.Reopen()
	w.Bob.Has(ua.Alerts, "One")
}

func TestARemovedWatchNeverFires(t *testing.T) {
	w := uatest.NewWorld(t)
	add(w.Bob, ua.Watch{Name: "all"}, "about")
	phone := w.Bob.Another()
	w.Alice.Deliver("Before", w.Bob.Addr())
	w.Bob.Has(ua.Alerts, "Before")

	// The phone cannot know of a removal that is still on the laptop.
	w.Bob.OK(w.Bob.RemoveWatch("ALL"))
	w.Alice.Deliver("Meanwhile", w.Bob.Addr())
	phone.Has(ua.Alerts, "Before", "Meanwhile")
	w.Bob.Has(ua.Alerts, "Before")

	w.Alice.Deliver("After", w.Bob.Addr())
	phone.Has(ua.Alerts, "Before")
	check.Equal(t, "the phone's watches", len(check.Must(phone.Watches())(t)), 0)
	check.Is(t, "removing it again", phone.RemoveWatch("all"), wire.NotFound)

	add(phone, ua.Watch{Name: "all"}, "about")
	w.Alice.Deliver("Anew", w.Bob.Addr())
	w.Bob.Has(ua.Alerts, "Before", "Anew")
}

func TestAnyDeviceDeletesTheAlertsFromAfterARemoval(t *testing.T) {
	w := uatest.NewWorld(t)
	add(w.Bob, ua.Watch{Name: "all"}, "about")
	phone := w.Bob.Another()
	setBack(phone, time.Hour)
	w.Alice.Deliver("Before", w.Bob.Addr())
	phone.Has(ua.Alerts, "Before")

	// The laptop has seen neither alert, and is never used again once it has sent the removal.
	w.B.Advance(5 * time.Minute)
	w.Bob.OK(w.Bob.RemoveWatch("all"))
	w.Alice.Deliver("Meanwhile", w.Bob.Addr())
	phone.Has(ua.Alerts, "Before", "Meanwhile")
	w.Bob.OK(w.Bob.Flush(w.Bob.Ctx))
	phone.Has(ua.Alerts, "Before")
	w.Bob.Recovered().Has(ua.Alerts, "Before")
}

func TestASlowClockRemovesNoAlertThatTheUserHas(t *testing.T) {
	w := uatest.NewWorld(t)
	add(w.Bob, ua.Watch{Name: "all"}, "about")
	w.Alice.Deliver("Before", w.Bob.Addr())
	w.Bob.Has(ua.Alerts, "Before")
	setBack(w.Bob, time.Hour)
	w.Bob.OK(w.Bob.RemoveWatch("all"))
	w.Bob.Has(ua.Alerts, "Before")
	w.Bob.Recovered().Has(ua.Alerts, "Before")
}

func TestWhatComesLaterIsNewWhateverItsDate(t *testing.T) {
	w := uatest.NewWorld(t)
	share(w, target.Room, "ops", ua.TargetOptions{})
	w.Alice.MustSync()
	setBack(w.Alice, time.Hour)
	w.Alice.Deliver("Old", "ops")
	add(w.Bob, ua.Watch{Name: "all"}, "about")
	w.Alice.Deliver("For the maker", "ops")
	w.Bob.Has(ua.Alerts, "For the maker")

	phone := w.Bob.Another()
	w.Alice.Deliver("For another device", "ops")
	phone.Has(ua.Alerts, "For the maker", "For another device")
	w.Alice.Deliver("Mail", w.Bob.Addr())
	phone.Has(ua.Alerts, "For the maker", "For another device", "Mail")
}

func TestATargetsPastIsNotNewWhenItComesLate(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Alice.NewTarget(target.Room, "old", ua.TargetOptions{}))(t)
	w.Alice.Deliver("Long ago", "old")
	invite := check.Must(w.Alice.Invite(w.Alice.Ctx, "old", target.Rights{}))(t)
	check.Must(w.Bob.Accept(w.Bob.Ctx, invite, "old"))(t)
	check.Must(w.Bob.AddWatch(w.Bob.Ctx, ua.Watch{Name: "unsynced", In: "old"}))(t)
	w.Bob.Has("old", "Long ago")
	w.Bob.Has(ua.Alerts)

	add(w.Bob, ua.Watch{Name: "returned"}, "ago")
	check.Must(w.Bob.Leave(w.Bob.Ctx, "old"))(t)
	check.Must(w.Bob.Accept(w.Bob.Ctx, invite, "old"))(t)
	w.Bob.Has("old", "Long ago")
	w.Bob.Has(ua.Alerts)
}

func TestAnAlertGoesWithItsRetractedPost(t *testing.T) {
	w := uatest.NewWorld(t)
	share(w, target.Room, "ops", ua.TargetOptions{})
	add(w.Bob, ua.Watch{Name: "all"}, "about")
	phone := w.Bob.Another()
	first, second, deleted := w.Alice.Deliver("First", "ops"), w.Alice.Deliver("Second", "ops"), w.Alice.Deliver("Deleted", "ops")
	w.Bob.Has(ua.Alerts, "First", "Second", "Deleted")
	w.Bob.OK(w.Bob.Remove(deleted))
	w.Bob.OK(w.Bob.RemoveWatch("all"))
	w.Bob.MustSync()

	// The phone gets the post, the alert and the retraction all at once.
	w.Alice.MustAwait(w.Alice.Retract(w.Alice.Ctx, first))
	phone.Has(ua.Alerts, "Second", "Deleted")
	w.Bob.Has(ua.Alerts, "Second", "Deleted")
	w.Alice.MustAwait(w.Alice.Retract(w.Alice.Ctx, second))
	w.Bob.Has(ua.Alerts, "Deleted")
	w.Bob.Recovered().Has(ua.Alerts, "Deleted")
}
