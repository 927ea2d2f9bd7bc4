package talk

import (
	"maps"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/roster"
	"example.org/ums/ua/internal/transcript"
)

// survey is the user's shared targets at one moment. The difference between two is the
// same whichever device, process or server brought it about.
type survey struct {
	stamp  replica.Stamp
	scenes map[transcript.Name]scene
}

type scene struct {
	Venue
	topic     string
	owner     keys.Address
	dismissed bool
	// members has those whose keys are verified, since anyone can make up another.
	members map[keys.Address]bool
}

// next returns the survey as it now is, and the events that lead there.
func (was survey) next(s device.Tx) (now survey, events []Event) {
	if now.stamp = s.Stamp(); was.scenes != nil && now.stamp == was.stamp {
		return was, nil
	}
	now.scenes = map[transcript.Name]scene{}
	for _, v := range venues(s) {
		if s.Destroyed(v.Target.ID) {
			continue
		}
		old, known := was.scenes[v.Name]
		fresh := sceneOf(s, v)
		if now.scenes[v.Name] = fresh; known {
			events = append(events, old.until(s, fresh)...)
		} else {
			events = append(events, Event{Kind: Gained, In: v.String(), Text: fresh.topic})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(was.scenes)) {
		if _, stays := now.scenes[name]; !stays {
			events = append(events, Event{Kind: Lost, In: was.scenes[name].String()})
		}
	}
	return now, events
}

func sceneOf(s device.Tx, v Venue) scene {
	title, members := s.PresentTitle(v.Target), roster.Tx{Tx: s}
	now := scene{v, title.Topic, s.Present(title.Owner), s.Dismissed(v.Target.ID), map[keys.Address]bool{}}
	for _, seat := range members.Seats(v.Target.ID) {
		if address := seat.Address; !s.Self.Is(address) && members.TrustIn(seat) == people.Verified {
			now.members[address] = true
		}
	}
	return now
}

// until returns what has happened in a target between two surveys.
func (was scene) until(s device.Tx, now scene) (events []Event) {
	add := func(kind Kind, who keys.Address, text string) {
		events = append(events, Event{Kind: kind, In: now.String(), Who: who, Text: text})
	}
	if was.dismissed && !now.dismissed {
		add(Gained, "", now.topic)
	}
	if was.topic != now.topic {
		add(TopicSet, now.owner, now.topic)
	}
	// One who has moved leaves under the old address and joins under the new, as clients list them.
	for _, who := range slices.Sorted(maps.Keys(now.members)) {
		if !was.members[who] {
			add(Joined, who, "")
		}
	}
	for _, who := range slices.Sorted(maps.Keys(was.members)) {
		if now.members[who] {
			continue
		}
		// Whoever has not given up their seat in the earlier link was left behind in it.
		if _, seated := (roster.Tx{Tx: s}).SeatOf(was.Target.ID, who); seated && was.Target.ID != now.Target.ID && !now.members[s.Present(who)] {
			add(Kicked, who, "")
		} else {
			add(Left, who, "")
		}
	}
	if now.dismissed && !was.dismissed {
		add(Kicked, s.Self.Address(), "")
	}
	return events
}
