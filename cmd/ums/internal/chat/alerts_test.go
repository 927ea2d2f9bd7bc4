package chat

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

func TestAlertsShowInTheirFolderAsTheyCome(t *testing.T) {
	w := uatest.NewWorld(t)
	check.Must(w.Bob.AddWatch(w.Bob.Ctx, ua.Watch{Name: "disks", Search: ua.WatchSearch{Words: []string{"disk"}}}))(t)
	s := open(w.Bob, "alerts")
	s.shows("No mail here")
	w.Alice.Deliver("Disk full", w.Bob.Addr())
	s.shows("alerts +1 ", "• .* disks@watch.invalid +Disk full")
	s.press("enter")
	s.shows(`From +disks@watch.invalid \(verified\)`, `alice@a.example \(verified\) wrote in inbox`)
	s.loses("alerts +1 ")
	s.press("r")
	s.shows("an alert takes no answers")
}
