package ua

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/address"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/internal/watch"
)

// Alerts is the folder in which alerts arrive. The first watch makes it.
const Alerts = Folder(shelf.Alerts)

type (
	// Watch is a saved search. Each later post that meets all of it gives one message
	// in [Alerts], at the next [Agent.Sync] of any device or while [Agent.Run] runs.
	Watch = watch.Watch
	// WatchSearch is the Filter and the Words of a watch.
	WatchSearch = watch.Search
	// Reach is where a watch looks. The zero value is in both places.
	Reach = watch.Reach
)

// The narrower reaches.
const (
	// WatchPrivate: in what the user receives.
	WatchPrivate Reach = watch.Private
	// WatchPublic: in the announcements of public targets. The user's server may learn its filter.
	WatchPublic Reach = watch.Public
)

// ParseWatchSearch reads a filter, or else words, of which those in double quotes are a phrase.
func ParseWatchSearch(text string) (WatchSearch, error) { return watch.ParseSearch(text) }

// AddWatch saves a watch. It works offline; other devices hear of it with the next Flush.
func (a *Agent) AddWatch(ctx context.Context, w Watch) (Watch, error) {
	return watch.Add(ctx, a.device, w)
}

// Watches returns the user's, by name.
func (a *Agent) Watches() ([]Watch, error) {
	return viewFull(a, func(s session) ([]Watch, error) { return watch.List(s.Tx), nil })
}

// RemoveWatch ends a watch for good. The alerts that it has given stay.
func (a *Agent) RemoveWatch(name string) error {
	return watch.Remove(a.device, name)
}

// AlertedPost returns the post that an alert is about, by the alert's Message-ID.
func AlertedPost(messageID string) (tism.ID, bool) { return shelf.AlertedPost(messageID) }

// IsWatch reports whether a conversation is the alerts of a watch. Nobody else can write in one.
func IsWatch(conversation string) bool {
	return keys.Address(conversation).Domain() == address.WatchDomain
}
