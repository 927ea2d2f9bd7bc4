// Package sample makes real people, targets and sealed posts for the tests of
// the target agent, which must do without a user agent.
package sample

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The sizes of a body that travels with its entry, and of one in two chunks.
const (
	Small = 100
	Large = tism.ChunkSize + 100
)

// Target is a target in its owner's hands.
type Target struct {
	*target.Access
	Charter target.Charter
}

// NewTarget makes an open target that readers may list.
func NewTarget(home keys.Domain, routine tism.Routine, lifetime target.Lifetime) *Target {
	access := target.New(keys.NewSecret(), lifetime)
	terms := target.Terms{Home: home, Quorum: 1, Strategy: tism.Strategy{Routine: routine}, Listing: target.ReadersList}
	return &Target{access, check.Sure(access.Enact(terms))}
}

// Amend gives the target its next policy, and returns a copy of the charter.
func (t *Target) Amend(change func(*target.Terms)) *target.Charter {
	terms := t.Charter.Policy.Terms
	terms.Serial++
	change(&terms)
	t.Charter = check.Sure(t.Enact(terms))
	return new(t.Charter)
}

// Close is a change for Amend.
func Close(terms *target.Terms) { terms.Phase = target.Closed }

// Destroy is a change for Amend.
func Destroy(terms *target.Terms) { terms.Phase = target.Destroyed }

// Removal makes the owner's entry that removes items.
func (t *Target) Removal(now tism.Time, victims ...target.Item) target.Item {
	return check.Sure(t.Remove(IDs(victims...), now))[0]
}

// Tracked returns an item as a post whose outcome the poster is told.
func (t *Target) Tracked(item target.Item) wire.Post {
	return wire.Post{Item: item, Home: t.Charter.Policy.Home, Memo: []byte("memo")}
}

// Own returns an item as a post by the target's owner.
func (t *Target) Own(item target.Item) wire.Post {
	return wire.Post{Item: item, Home: t.Charter.Policy.Home}
}

// IDs returns the IDs of items.
func IDs(items ...target.Item) []target.EntryID {
	ids := make([]target.EntryID, len(items))
	for i, item := range items {
		ids[i] = item.Entry.ID()
	}
	return ids
}

// Person has all the keys of an account.
type Person struct {
	Address           keys.Address
	Root              keys.Root
	Speaker           keys.Speaker
	Inbox, State, Own *Target
	Founding          *wire.Founding
}

// NewPerson makes someone who has yet to join.
func NewPerson(address keys.Address) *Person {
	p, home := &Person{Address: address, Root: keys.NewPhrase().Root()}, address.Domain()
	account, identity := p.Root.Account(1)
	p.Speaker = keys.NewSpeaker(keys.Certify(keys.NewSecret().Signer(), address, identity), account.Voice())
	for _, t := range []**Target{&p.Inbox, &p.State, &p.Own} {
		*t = NewTarget(home, tism.Keep, target.Lifetime{})
		(*t).Amend(func(terms *target.Terms) { terms.Listing = target.OwnerLists })
	}
	card := target.NewCard(address, account, identity, check.Sure(p.Inbox.Route(home)))
	p.Founding = &wire.Founding{Card: card, Inbox: p.Inbox.Charter, State: p.State.Charter, Own: p.Own.Charter}
	return p
}

// Message is a sealed message, with the chunks of its body if that is large.
type Message struct {
	*tism.TISM
	Key    tism.Key
	Sealed [][]byte
}

// Chunk is the message's [tism.ChunkSource].
func (m Message) Chunk(index int) ([]byte, error) { return m.Sealed[index], nil }

// Write seals a message with a body of some size.
func (p *Person) Write(size int, now tism.Time) Message { return p.WriteWith(size, now, tism.None) }

// WriteWith is Write for a message with a strategy of its own.
func (p *Person) WriteWith(size int, now tism.Time, routine tism.Routine) Message {
	var chunks bytes.Buffer
	key := tism.NewKey()
	draft := tism.Draft{Summary: tism.Summary{Type: tism.Text}, Created: now, Body: bytes.NewReader(make([]byte, size))}
	draft.Strategy.Routine = routine
	sealed := check.Sure(tism.Seal(draft, p.Speaker, key, &chunks))
	return Message{sealed, key, slices.Collect(slices.Chunk(chunks.Bytes(), tism.SealedChunkSize))}
}

// Post makes the entry by which the person adds a message to a target.
func (p *Person) Post(to *Target, m Message, now tism.Time) target.Item {
	posting := target.Posting{TISM: m.TISM, Box: target.Box{Key: m.Key}, Home: p.Address.Domain(), Time: now}
	return check.Sure(to.Append(posting, p.Speaker))
}

// Note is Post for a small message of its own.
func (p *Person) Note(to *Target, now tism.Time) target.Item {
	return p.Post(to, p.Write(Small, now), now)
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// SameIDs fails the test unless got has the IDs of want, in any order.
func SameIDs(t testing.TB, what string, got []target.EntryID, want ...target.Item) {
	t.Helper()
	sorted := func(ids []target.EntryID) []target.EntryID {
		return slices.SortedFunc(slices.Values(ids), target.EntryID.Compare)
	}
	if wanted := sorted(IDs(want...)); !slices.Equal(sorted(got), wanted) {
		t.Fatalf("%s: got the %d entries %.8v, want the %d %.8v", what, len(got), sorted(got), len(want), wanted)
	}
}

// KindOf returns the kind of an error that crossed the wire, or "" for nil.
func KindOf(err error) wire.Kind {
	if err == nil {
		return ""
	}
	if known, ok := errors.AsType[*wire.Error](err); ok {
		return known.Kind
	}
	return wire.Kind("no kind: " + err.Error())
}
