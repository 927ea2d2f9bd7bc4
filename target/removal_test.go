package target

import (
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

func entryAt(time tism.Time) EntryID { return EntryID(tism.NewID(time, keys.Hash{})) }

func TestARemovedEntryKeepsItsIDAndSignature(t *testing.T) {
	item := alice.post(room, "x")
	id := item.Entry.ID()
	item.Entry.Box, item.TISM = nil, nil
	check.Equal(t, "hollow", item.Entry.Hollow(), true)
	check.Equal(t, "ID", item.Entry.ID(), id)
	check.Is(t, "Verify", room.verify(item), nil)
	check.Is(t, "Open", check.Err(room.Open(item)), keys.ErrOpen)
}

func TestTheOwnerRemovesAnyNumberOfEntries(t *testing.T) {
	var victims, named []EntryID
	for i := range tism.Time(MaxVictims + 1) {
		victims = append(victims, entryAt(now+i))
	}
	untidy := slices.Concat(victims, victims[:5])
	slices.Reverse(untidy)
	removals := check.Sure(mailbox.Remove(untidy, now))
	for _, removal := range removals {
		some := removal.Entry.Victims()
		named = append(named, some...)
		check.Is(t, "Verify", mailbox.verify(removal), nil)
		check.Equal(t, "later than its victims", removal.Entry.Time > some[len(some)-1].Time(), true)
		check.Is(t, "signed by the post key", mailbox.verify(mailbox.resign(removal)), keys.ErrSignature)
	}
	check.Equal(t, "removals", len(removals), 2)
	check.Equal(t, "each named once", slices.Equal(named, victims), true)
	check.Equal(t, "a removal past the end of time", check.Err(mailbox.Remove([]EntryID{entryAt(tism.MaxTime)}, now)) == nil, false)

	for name, removes := range map[string][]EntryID{
		"none": nil, "too many": victims, "twice": {victims[0], victims[0]}, "out of order": {victims[1], victims[0]},
		"as late as itself": {entryAt(2 * now)}, "before time began": {entryAt(-1)},
	} {
		check.Is(t, name, received(Entry{Header: Header{Version: keys.Current, Time: 2 * now, Removes: removes}}), codec.ErrMalformed)
	}
}

func TestOnlyItsPosterRetractsAPost(t *testing.T) {
	victim := alice.post(poster, "x").Entry.Header
	retraction := check.Sure(poster.Retract(victim, alice.Speaker))
	check.Is(t, "checked without its victim", room.verify(retraction), nil)
	check.Equal(t, "victim", slices.Equal(retraction.Entry.Victims(), []EntryID{victim.ID()}), true)
	check.Equal(t, "from another device", check.Sure(member.Retract(victim, alice.Speaker)).Entry.ID(), retraction.Entry.ID())
	check.Equal(t, "by another member", check.Err(member.Retract(victim, mallory.Speaker)) == nil, false)
	check.Is(t, "of a retraction", check.Err(member.Retract(retraction.Entry.Header, alice.Speaker)), ErrNotRetractable)

	elsewhere := alice.post(mailbox, "x").Entry.Header
	check.Is(t, "in a mailbox", check.Err(mailbox.Retract(elsewhere, alice.Speaker)), ErrNotRetractable)
	check.Is(t, "shown in another target", check.Err(room.Retract(elsewhere, alice.Speaker)), ErrMismatch)
}

func TestAShownSecretRetractsNothingElse(t *testing.T) {
	first, second := alice.post(room, "first").Entry, alice.post(room, "second").Entry
	retraction := check.Sure(room.Retract(first.Header, alice.Speaker))
	retraction.Entry.Retracts.Pointer = *second.Pointer
	check.Is(t, "with another pointer", received(room.resign(retraction)), codec.ErrMalformed)
	retraction.Entry.Retracts.Pointer.RemovalHash = first.Pointer.RemovalHash
	check.Equal(t, "with its hash swapped too", retraction.Entry.Victims()[0] == second.ID(), false)
}
