package shelf

import (
	"slices"
	"strings"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/state"
)

// Alerts is the name of the folder in which alerts are filed. Package watch makes them.
const Alerts = "alerts"

const (
	watching state.Table[bool] = "watching" // watch; false once it is removed
	// dismissed outlasts the server's mark, which goes with the alert.
	dismissed state.Table[tism.ID] = "alert-deleted" // an alert's Message-ID

	unwatched kv.Table[Unwatched] = "unwatched" // entry, message
)

// WatchID is the random name of a watch, which no later one has.
type WatchID string

// AlertID returns the Message-ID of a watch's alert, given a word that is that alert's alone.
func (w WatchID) AlertID(word string) string {
	return string(w) + "." + word + "@" + address.WatchDomain
}

// BeginWatch has arrivals noted from now on.
func (tx Tx) BeginWatch(w WatchID) { watching.Init(tx.State, state.Row(w), true) }

// EndWatch is for good, whatever other devices write.
func (tx Tx) EndWatch(w WatchID) { watching.Set(tx.State, state.Row(w), false) }

// Watching reports whether the user has any watch.
func (tx Tx) Watching() bool {
	for _, lasts := range watching.All(tx.State) {
		if lasts {
			return true
		}
	}
	return false
}

// AlertsFolder returns the folder of alerts, if the user has ever had a watch.
func (tx Tx) AlertsFolder() (Folder, bool) {
	for range watching.All(tx.State) {
		return tx.FindFolder(Alerts)
	}
	return Folder{}, false
}

// IsAlert reports whether one of the user's watches made the message. An alert that
// someone has passed on is ordinary mail.
func (m Message) IsAlert() bool {
	return m.Head.Origin == tism.Alert && slices.ContainsFunc(m.Posts, func(p post) bool { return p.Filing != nil })
}

// Alerted reports whether the user has an alert with a Message-ID, or has deleted it.
func (tx Tx) Alerted(messageID string) bool {
	if _, gone := dismissed.Get(tx.State, state.Row(messageID)); gone {
		return true
	}
	m, here := tx.Identified(messageID, "")
	return here && m.IsAlert()
}

// dismiss keeps a deleted alert from being made again.
func (tx Tx) dismiss(m Message) {
	if m.IsAlert() {
		dismissed.Init(tx.State, state.Row(m.Head.MessageID), m.ID)
	}
}

// undue reports whether an alert comes from a device that had not heard: that its like
// was deleted, or that this device had removed its watch.
func (tx Tx) undue(a Arrival) bool {
	id := a.Item.Entry.Pointer.TISM
	if first, gone := dismissed.Get(tx.State, state.Row(a.MessageID)); gone {
		return first != id
	}
	w, _, _ := strings.Cut(a.MessageID, ".")
	field, known := watching.Field(tx.State, state.Row(w))
	lasts, _ := watching.Value(field)
	return known && !lasts && field.Device == tx.State.Device && field.Clock < id.Time() && !messages.Has(tx.DB, id[:])
}

// Unwatched is a post that has yet to be held against the user's watches.
type Unwatched struct {
	Key     kv.Key    `cbor:"-"`
	Message tism.ID   `cbor:"1,keyasint"`
	Posted  tism.Time `cbor:"2,keyasint"`
	// Personal marks mail to the user, as opposed to a shared target's post, which may be
	// of that target's past. Filed marks what was imported, or saved by a mail client.
	Personal bool `cbor:"3,keyasint,omitempty"`
	Filed    bool `cbor:"4,keyasint,omitempty"`
	// Tried is when its body could last not be read.
	Tried tism.Time `cbor:"5,keyasint,omitempty"`
}

// noteForWatches follows the filing of a post.
func (tx Tx) noteForWatches(a Arrival, p post) {
	own := tx.Self.IsOwn(a.In.Access)
	if p.Kept || own && a.Origin == tism.Alert || !tx.Watching() {
		return
	}
	u := Unwatched{Message: a.Item.Entry.Pointer.TISM, Posted: p.Entry.Time(), Filed: p.Filing != nil && a.Origin == tism.Filed}
	if u.Personal = !own && p.Filing == nil && !a.In.Shared(); u.Filed && p.Filing.Received != 0 {
		u.Posted = p.Filing.Received
	}
	unwatched.Put(tx.DB, kv.Join(p.Entry[:], u.Message[:]), u)
}

// Unwatched returns some of those posts, oldest first.
func (tx Tx) Unwatched(r kv.Range) (some []Unwatched) {
	for key, u := range unwatched.Scan(tx.DB, r) {
		u.Key = slices.Clone(key)
		some = append(some, u)
	}
	return some
}

// Watched records that a post has all its alerts.
func (tx Tx) Watched(u Unwatched) { unwatched.Delete(tx.DB, u.Key) }

// WatchLater records that a post could not be read now.
func (tx Tx) WatchLater(u Unwatched) {
	if u.Tried = tx.Now; unwatched.Has(tx.DB, u.Key) {
		unwatched.Put(tx.DB, u.Key, u)
	}
}
