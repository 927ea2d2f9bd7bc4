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
			tism.Pull: row.pull, tism.None: row.pull, 999: row.pull,
			tism.Keep: row.keep,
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

func TestWhatTheActiveStrategiesAdd(t *testing.T) {
	online, asked := Event{Readers: 1, Online: true}, Event{Readers: 1, Asked: true}
	for _, row := range []struct {
		routine  tism.Routine
		occasion Occasion
		place    Event
		want     Actions
	}{
		{tism.Instant, Received, home, KeepList | KeepBody | PushEntry},
		{tism.Instant, Received, online, KeepList},
		{tism.Instant, ReaderCame, online, Subscribe | FetchList | KeepList},
		{tism.Instant, Tick, online, Subscribe | FetchList | KeepList},
		{tism.Instant, Tick, followed, KeepList},
		{tism.Instant, Tick, unread, DropList},
		{tism.Flood, Posted, followed, SendEntry | KeepList | SpreadEntry},
		{tism.Flood, Posted, unread, SendEntry},
		{tism.Flood, Received, home, KeepList | KeepBody | SpreadEntry},
		{tism.Flood, Received, followed, KeepList | SpreadEntry | FetchBodies},
		{tism.Flood, Received, unread, DropList},
		{tism.Flood, Tick, followed, KeepList | FetchList | ExchangeList | FetchBodies},
		{tism.Flood, Tick, home, KeepList | ExchangeList},
		{tism.Popular, Received, home, KeepList | PushEntry},
		{tism.Popular, Tick, home, KeepList | PlaceCopies},
		{tism.Popular, ListRequested, followed, FetchList | KeepList},
		{tism.Popular, ListRequested, asked, KeepList},
		{tism.Popular, Received, asked, KeepList | FetchBodies},
		{tism.Popular, Tick, asked, KeepList | FetchList | FetchBodies | ReportDemand},
		{tism.Popular, ReaderWent, Event{Asked: true}, KeepList},
		{tism.Popular, Tick, unread, DropList},
	} {
		event := row.place
		event.Occasion = row.occasion
		if got := OnList(tism.Strategy{Routine: row.routine}, event); got != row.want {
			t.Errorf("%v on %+v: got %013b, want %013b", row.routine, event, got, row.want)
		}
	}
}

func TestWhatHoldsForEveryStrategy(t *testing.T) {
	for routine := range tism.Popular + 2 {
		for occasion := range Tick + 1 {
			for bits := range 16 {
				event := Event{Occasion: occasion, AtHome: bits&1 != 0, Readers: bits >> 1 & 1, Online: bits&4 != 0, Asked: bits&8 != 0}
				got := For(routine).On(event)
				switch {
				case got.Has(DropList) && (got != DropList || event.AtHome):
					t.Errorf("%v on %+v drops a list that it needs: %013b", routine, event, got)
				case occasion == Posted && got.Has(SendEntry) == event.AtHome:
					t.Errorf("%v on %+v does not take the post to its home", routine, event)
				case occasion == Posted && !got.Has(KeepBody) && !For(routine).On(Event{Occasion: Received, AtHome: true}).Has(KeepBody):
					t.Errorf("%v on %+v leaves the body nowhere", routine, event)
				}
			}
		}
	}
}
