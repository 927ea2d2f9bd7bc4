package target

import (
	"slices"
	"testing"

	"example.org/ums/internal/codec"
	ft "example.org/ums/internal/formattest"
	"example.org/ums/keys"
	"example.org/ums/tism"
)

func entryAt(time tism.Time) EntryID { return EntryID(tism.NewID(time, keys.Hash{})) }

func TestARemovedEntryKeepsItsIDAndSignature(t *testing.T) {
	item := alice.post(room, "x")
	id := item.Entry.ID()
	item.Entry.Box, item.TISM = nil, nil
	ft.Equal(t, "hollow", item.Entry.Hollow(), true)
	ft.Equal(t, "ID", item.Entry.ID(), id)
	ft.Is(t, "Verify", room.verify(item), nil)
	ft.Is(t, "Open", ft.Err(room.Open(item)), keys.ErrOpen)
}

func TestTheOwnerRemovesAnyNumberOfEntries(t *testing.T) {
	var victims, named []EntryID
	for i := range tism.Time(MaxVictims + 1) {
		victims = append(victims, entryAt(now+i))
	}
	untidy := slices.Concat(victims, victims[:5])
	slices.Reverse(untidy)
	removals := ft.Must(mailbox.Remove(untidy, now))
	for _, removal := range removals {
		some := removal.Entry.Victims()
		named = append(named, some...)
		ft.Is(t, "Verify", mailbox.verify(removal), nil)
		ft.Equal(t, "later than its victims", removal.Entry.Time > some[len(some)-1].Time(), true)
		ft.Is(t, "signed by the post key", mailbox.verify(mailbox.resign(removal)), keys.ErrSignature)
	}
	ft.Equal(t, "removals", len(removals), 2)
	ft.Equal(t, "each named once", slices.Equal(named, victims), true)
	ft.Equal(t, "a removal past the end of time", ft.Err(mailbox.Remove([]EntryID{entryAt(tism.MaxTime)}, now)) == nil, false)

	for name, removes := range map[string][]EntryID{
		"none": nil, "too many": victims, "twice": {victims[0], victims[0]}, "out of order": {victims[1], victims[0]},
		"as late as itself": {entryAt(2 * now)}, "before time began": {entryAt(-1)},
	} {
		ft.Is(t, name, received(Entry{Header: Header{Version: keys.Current, Time: 2 * now, Removes: removes}}), codec.ErrMalformed)
	}
}

func TestOnlyItsPosterRetractsAPost(t *testing.T) {
	victim := alice.post(poster, "x").Entry.Header
	retraction := ft.Must(poster.Retract(victim, alice.Speaker))
	ft.Is(t, "checked without its victim", room.verify(retraction), nil)
	ft.Equal(t, "victim", slices.Equal(retraction.Entry.Victims(), []EntryID{victim.ID()}), true)
	ft.Equal(t, "from another device", ft.Must(member.Retract(victim, alice.Speaker)).Entry.ID(), retraction.Entry.ID())
	ft.Equal(t, "by another member", ft.Err(member.Retract(victim, mallory.Speaker)) == nil, false)
	ft.Is(t, "of a retraction", ft.Err(member.Retract(retraction.Entry.Header, alice.Speaker)), ErrNotRetractable)

	elsewhere := alice.post(mailbox, "x").Entry.Header
	ft.Is(t, "in a mailbox", ft.Err(mailbox.Retract(elsewhere, alice.Speaker)), ErrNotRetractable)
	ft.Is(t, "shown in another target", ft.Err(room.Retract(elsewhere, alice.Speaker)), ErrMismatch)
}

func TestAShownSecretRetractsNothingElse(t *testing.T) {
	first, second := alice.post(room, "first").Entry, alice.post(room, "second").Entry
	retraction := ft.Must(room.Retract(first.Header, alice.Speaker))
	retraction.Entry.Retracts.Pointer = *second.Pointer
	ft.Is(t, "with another pointer", received(room.resign(retraction)), codec.ErrMalformed)
	retraction.Entry.Retracts.Pointer.RemovalHash = first.Pointer.RemovalHash
	ft.Equal(t, "with its hash swapped too", retraction.Entry.Victims()[0] == second.ID(), false)
}
