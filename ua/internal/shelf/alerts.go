package shelf

import (
	"slices"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/state"
)

// Alerts is the name of the folder in which alerts are filed. Package watch makes them.
const Alerts = "alerts"

const (
	// watchEnds has zero while a watch lasts, and then the time of its removal.
	watchEnds state.Table[tism.Time] = "watch-end" // watch
	// dismissed outlasts the server's mark, which goes with the alert.
	dismissed state.Table[tism.ID] = "alert-deleted" // an alert's Message-ID

	alerts kv.Table[tism.Time] = "alerts" // blinded watch, alert; when it was filed
	// retracted has what was taken out of shared targets, and doubted the alerts
	// that a retraction or the end of a watch may have made undue.
	retracted kv.Table[kv.Mark] = "retracted"      // message
	doubted   kv.Table[kv.Mark] = "alerts-doubted" // alert
)

// WatchID is the random name of a watch, which no later one has.
type WatchID string

// AlertID returns the Message-ID of a watch's alert about something: for a post, its ID as text.
func (w WatchID) AlertID(about string) string {
	return string(w) + "." + about + "@" + address.WatchDomain
}

// splitAlertID reverses AlertID.
func splitAlertID(messageID string) (_ WatchID, about string) {
	w, about, _ := strings.Cut(strings.TrimSuffix(messageID, "@"+address.WatchDomain), ".")
	return WatchID(w), about
}

// AlertedPost returns the post in an alert's Message-ID, if it is about one.
func AlertedPost(messageID string) (tism.ID, bool) {
	_, about := splitAlertID(messageID)
	id, err := tism.ParseID(about)
	return id, err == nil
}

// BeginWatch has arrivals noted from now on.
func (tx Tx) BeginWatch(w WatchID) { watchEnds.Init(tx.State, state.Row(w), 0) }

// EndWatch is for good. Every device deletes the alerts that are filed after a time
// by the server's clock, but for those that this one has already.
func (tx Tx) EndWatch(w WatchID, at tism.Time) {
	filed := alerts.Values(tx.DB, kv.Range{Prefix: tx.Blind(string(w))})
	watchEnds.Set(tx.State, state.Row(w), slices.Max(append(filed, at)))
}

// Watching reports whether the user has any watch.
func (tx Tx) Watching() bool {
	for _, end := range watchEnds.All(tx.State) {
		if end == 0 {
			return true
		}
	}
	return false
}

func (tx Tx) hasWatched() bool {
	for range watchEnds.All(tx.State) {
		return true
	}
	return false
}

// AlertsFolder returns the folder of alerts, if the user has ever had a watch.
func (tx Tx) AlertsFolder() (Folder, bool) {
	if !tx.hasWatched() {
		return Folder{}, false
	}
	return tx.FindFolder(Alerts)
}

// IsAlert reports whether one of the user's watches made the message. An alert that
// someone has passed on is ordinary mail.
func (m Message) IsAlert() bool {
	return m.Head.Origin == tism.Alert && m.Trace.Own && slices.ContainsFunc(m.Posts, func(p post) bool { return p.Filing != nil })
}

// Alerted reports whether the user has an alert with a Message-ID, or has deleted it.
func (tx Tx) Alerted(messageID string) bool {
	if _, gone := dismissed.Get(tx.State, state.Row(messageID)); gone {
		return true
	}
	m, here := tx.Identified(messageID, "")
	return here && m.IsAlert()
}

func (tx Tx) alertKey(m Message) kv.Key {
	w, _ := splitAlertID(m.Head.MessageID)
	return kv.Join(tx.Blind(string(w)), m.ID[:])
}

// dismiss keeps a deleted alert from being made again.
func (tx Tx) dismiss(m Message) {
	if m.IsAlert() {
		dismissed.Init(tx.State, state.Row(m.Head.MessageID), m.ID)
	}
}

// undue reports whether an alert comes from a device that had not heard: that its like
// was deleted, that its watch was removed, or that its post was retracted.
func (tx Tx) undue(id tism.ID, messageID string, filed tism.Time) bool {
	if first, gone := dismissed.Get(tx.State, state.Row(messageID)); gone && first != id {
		return true
	}
	w, about := splitAlertID(messageID)
	if end, _ := watchEnds.Get(tx.State, state.Row(w)); end != 0 && end < filed {
		return true
	}
	post, err := tism.ParseID(about)
	return err == nil && retracted.Has(tx.DB, post[:]) && !messages.Has(tx.DB, post[:])
}

// doubtAlerts follows another device's word on a watch.
func (tx Tx) doubtAlerts(w WatchID) {
	prefix := tx.Blind(string(w))
	for _, key := range alerts.Keys(tx.DB, kv.Range{Prefix: prefix}) {
		doubted.Put(tx.DB, key[len(prefix):], kv.Mark{})
	}
}

// Removed follows the removal of a post, which this device may never have listed.
func (tx Tx) Removed(from target.ID, message tism.ID) {
	if !tx.hasWatched() {
		return
	}
	if t, ok := tx.Held(from); !ok || !t.Shared() {
		return
	}
	retracted.Put(tx.DB, message[:], kv.Mark{})
	for key := range watchEnds.All(tx.State) {
		if m, ok := tx.Identified(WatchID(key.Row).AlertID(message.String()), ""); ok && m.IsAlert() {
			doubted.Put(tx.DB, m.ID[:], kv.Mark{})
		}
	}
}

// DropUndueAlerts deletes those that have turned out to be undue since they came.
func (tx Tx) DropUndueAlerts() {
	var gone []tism.ID
	for _, key := range doubted.Keys(tx.DB, kv.Range{}) {
		doubted.Delete(tx.DB, key)
		m, here := tx.get(key)
		if filed, _ := alerts.Get(tx.DB, tx.alertKey(m)); here && tx.undue(m.ID, m.Head.MessageID, filed) {
			gone = append(gone, m.ID)
		}
	}
	tx.Delete(gone)
}
