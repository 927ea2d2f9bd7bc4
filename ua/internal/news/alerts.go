package news

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/shelf"
)

// withAlerts adds the group of alerts for a user who has had a watch, unless a target
// of the same name has them among its posts.
func (all roll) withAlerts(s device.Tx) roll {
	_, twin := all.withID(shelf.Alerts)
	if _, watched := s.AlertsFolder(); twin || !watched {
		return all
	}
	return append(all, Group{Name: groupName(shelf.Alerts), Description: "what your watches have found", id: shelf.Alerts})
}

// alertsIn returns the alerts that are in their folder.
func alertsIn(s device.Tx) (all []post) {
	if f, watched := s.AlertsFolder(); watched {
		for _, m := range s.Shelved(f.ID, kv.Range{}) {
			if m.IsAlert() {
				all = append(all, post{m.Posted, m.ID, shelf.Alerts})
			}
		}
	}
	return all
}
