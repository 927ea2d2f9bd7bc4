package watch_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// blogger returns a colleague of bob's, who has the public blog notes and watches it.
func blogger(w *uatest.World) *uatest.Device {
	t := w.Bob.T
	uatest.Announce(t, w.B)
	carol := uatest.Join(t, w.B, w.B.AddUser("carol"))
	check.Must(carol.NewTarget(target.Blog, "notes", ua.TargetOptions{Audience: target.Anyone}))(t)
	add(carol, ua.Watch{Name: "own", Reach: ua.WatchPublic}, "about")
	return carol
}

// announce returns once a post is in the server's log.
func announce(blogger *uatest.Device, subject string) {
	blogger.Deliver(subject, "notes")
	for !slices.ContainsFunc(blogger.MustList(ua.Alerts), func(m ua.Message) bool { return m.Subject == subject }) {
		blogger.MustSync()
	}
}

func TestAnAnnouncedPostIsNotQuoted(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := blogger(w)
	add(w.Bob, ua.Watch{Name: "all"}, "about")
	announce(carol, "One")
	w.Bob.Has(ua.Alerts, "One")
	if mail := w.Bob.MustMail(w.Bob.MustList(ua.Alerts)[0].ID); strings.Contains(mail, "\n>") {
		t.Errorf("the alert has text that a retraction could not take back:\n%s", mail)
	}
}

func TestAGapInTheAnnouncementsGivesOneAlert(t *testing.T) {
	const gap, long = "This watch may have missed public posts", wire.AnnouncementLife + 2*24*time.Hour
	w := uatest.NewWorld(t)
	carol := blogger(w)
	add(w.Bob, ua.Watch{Name: "all"}, "about")
	phone := w.Bob.Another()

	// What one device has read is no loss to the others.
	w.B.Advance(2 * 24 * time.Hour)
	announce(carol, "Read in time")
	w.Bob.Has(ua.Alerts, "Read in time")
	w.B.Advance(long)
	phone.Has(ua.Alerts, "Read in time")
	w.Bob.Recovered().Has(ua.Alerts, "Read in time")

	announce(carol, "Lost")
	w.B.Advance(long)
	announce(carol, "After the gap")
	w.Bob.Has(ua.Alerts, "Read in time", gap, "After the gap")
	phone.Has(ua.Alerts, "Read in time", gap, "After the gap")
}
