package replication

import (
	"testing"

	"example.org/ums/tism"
)

var (
	home     = Event{AtHome: true}
	followed = Event{Readers: 1}
	unread   = Event{}
)

var decisions = []struct {
	occasion         Occasion
	place            Event
	hold, pull, keep Actions
}{
	{Posted, home, KeepBody, KeepBody, 0},
	{Posted, followed, SendEntry | KeepBody, SendEntry | KeepBody, SendEntry},
	{Posted, unread, SendEntry | KeepBody, SendEntry | KeepBody, SendEntry},
	{Received, home, KeepList, KeepList, KeepList | KeepBody},
	{Received, followed, DropList, KeepList, KeepList},
	{Received, unread, DropList, DropList, DropList},
	{ListRequested, home, KeepList, KeepList, KeepList},
	{ListRequested, followed, FetchList, FetchList | KeepList, FetchList | KeepList},
	{ListRequested, unread, FetchList, FetchList, FetchList},
	{BodyRequested, home, FetchBody, FetchBody | KeepBody, FetchBody | KeepBody},
	{BodyRequested, followed, FetchBody, FetchBody | KeepBody, FetchBody | KeepBody},
	{BodyRequested, unread, FetchBody, FetchBody | KeepBody, FetchBody | KeepBody},
	{ReaderCame, home, KeepList, KeepList, KeepList},
	{ReaderCame, followed, DropList, FetchList | KeepList, FetchList | KeepList},
	{ReaderWent, home, KeepList, KeepList, KeepList},
	{ReaderWent, followed, DropList, KeepList, KeepList},
	{ReaderWent, unread, DropList, DropList, DropList},
	{Tick, home, KeepList, KeepList, KeepList},
	{Tick, followed, DropList, KeepList, KeepList},
	{Tick, unread, DropList, DropList, DropList},
}

func TestDecisions(t *testing.T) {
	for _, row := range decisions {
		event := row.place
		event.Occasion = row.occasion
		for routine, want := range map[tism.Routine]Actions{
			tism.Hold: row.hold,
			tism.Pull: row.pull, tism.Popular: row.pull, tism.None: row.pull, 999: row.pull,
			tism.Keep: row.keep, tism.Instant: row.keep, tism.Flood: row.keep,
		} {
			if got := OnList(tism.Strategy{Routine: routine}, event); got != want {
				t.Errorf("%v on %+v: got %06b, want %06b", routine, event, got, want)
			}
		}
	}
}

func TestAMessageCanOnlyAddCopiesOfItsBody(t *testing.T) {
	for _, row := range decisions {
		event := row.place
		event.Occasion = row.occasion
		routines := map[tism.Routine]Actions{tism.Hold: row.hold, tism.Pull: row.pull, tism.Keep: row.keep}
		for target, usual := range routines {
			for own, extra := range map[tism.Routine]Actions{tism.None: 0, tism.Hold: row.hold, tism.Keep: row.keep} {
				got := OnEntry(tism.Strategy{Routine: target}, tism.Strategy{Routine: own}, event)
				if !got.Has(usual) || got&^usual != extra&KeepBody&^usual {
					t.Errorf("%v in %v on %+v: got %06b, against %06b without it", own, target, event, got, usual)
				}
			}
		}
	}
}
