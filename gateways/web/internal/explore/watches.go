package explore

import (
	"strings"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

type watch struct{ Name, For, Where string }

type watchesPage struct {
	tab
	Hosted  bool
	Watches []watch
	// Places are the folders and targets to which a watch can keep.
	Places []string
	// Alerts is the page of that folder, once there is one.
	Alerts string
}

var watchesView = newView[watchesPage]("watches.html")

var reaches = map[ua.Reach]string{"": "what you receive, and public posts", ua.WatchPrivate: "what you receive", ua.WatchPublic: "public posts"}

func showWatches(v *user.Visit, hosted bool) error {
	shown := watchesPage{tab: newTab(v, link.Watches), Hosted: hosted}
	watches, err := v.Desk.Watches()
	if err != nil {
		return err
	}
	for _, w := range watches {
		where := reaches[w.Reach]
		if w.Thread != (tism.ID{}) {
			where = "one thread"
		} else if w.In != "" {
			where = w.In
		}
		shown.Watches = append(shown.Watches, watch{w.Name, w.String(), where})
	}
	folders, err := v.Desk.Folders()
	if err != nil {
		return err
	}
	for _, f := range folders {
		if f.Name == ua.Alerts {
			shown.Alerts = link.Folder(ua.Alerts)
		} else {
			shown.Places = append(shown.Places, string(f.Name))
		}
	}
	return watchesView.Show(v.Visit, shown.head(), shown)
}

// addWatch takes for "where" a reach, or after "in:" the name of a place.
func addWatch(v *user.Visit) (err error) {
	w := ua.Watch{Name: v.Field("name")}
	if place, narrow := strings.CutPrefix(v.Text("where"), "in:"); narrow {
		w.In = place
	} else {
		w.Reach = ua.Reach(place)
	}
	if w.Search, err = ua.ParseWatchSearch(v.Field("search")); err != nil {
		return err
	}
	if _, err := v.Desk.AddWatch(v.Context(), w); err != nil {
		return err
	}
	return v.Done(link.Watches, "Watching. What it finds comes to Alerts.")
}

func removeWatch(v *user.Visit) error {
	if err := v.Desk.RemoveWatch(v.Text("name")); err != nil {
		return err
	}
	return v.Done(link.Watches, "The watch is removed.")
}
