package ta_test

import (
	"context"
	"fmt"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// submitAt submits an item with the homes that its poster knows of.
func (u *user) submitAt(item target.Item, homes ...keys.Domain) target.Item {
	u.t.Helper()
	call(u.client, wire.Submit, []wire.Post{{Item: item, Home: homes[0], Mirrors: homes[1:], Memo: []byte("memo")}})
	return item
}

// uploaded writes a large message, and gives its body to the user's server.
func (u *user) uploaded() sample.Message {
	u.t.Helper()
	m := u.Write(sample.Large, u.now())
	sample.Equal(u.t, "uploading", wire.SendBody(u.t.Context(), u, wire.UploadRequest{TISM: *m.TISM}, m.Chunk, func(int) {}), nil)
	return m
}

// settled waits until a post is delivered or has failed.
func (u *user) settled(item target.Item) (found wire.Outcome) {
	u.t.Helper()
	check.Eventually(u.t, "the post is settled", func() bool {
		found = u.outcome(item)
		return found.Status.Settled()
	})
	return found
}

func (u *user) outcome(item target.Item) (found wire.Outcome) {
	for _, event := range u.feed(false).Events {
		if event.Outcome != nil && event.Outcome.Entry == item.Entry.ID() {
			found = *event.Outcome
		}
	}
	return found
}

func (u *user) delivered(item target.Item) target.Item {
	u.t.Helper()
	if outcome := u.settled(item); outcome.Status != wire.Delivered {
		u.t.Fatalf("the post failed: %v", outcome.Reason)
	}
	return item
}

// stored returns an entry as the user's server has it, or nil.
func (u *user) stored(item target.Item) *target.Item {
	fetched := check.Sure(reading.Fetch(u.server.Agent().Store(), item.Entry.Target, sample.IDs(item)))
	if len(fetched.Items) == 0 {
		return nil
	}
	return &fetched.Items[0]
}

func TestAnyOneOfThreeHomesMayBeDestroyed(t *testing.T) {
	for lost := range 3 {
		// With one home, the last two would leave the body with its poster.
		routine := []tism.Routine{tism.Keep, tism.Pull, tism.Popular}[lost]
		t.Run(fmt.Sprint("home ", lost), func(t *testing.T) {
			users := federation(t, "a.example", "b.example", "c.example", "d.example")
			homes, poster := users[:3], users[3]
			room := homes[0].newTarget(routine)
			homes[0].amend(room, homedAt(2, homes...))
			hints := room.Charter.Policy.Homes()

			// The first home's answer names the others.
			m := poster.uploaded()
			before := poster.delivered(poster.submitAt(poster.Post(room, m, poster.now()), hints[0]))
			homes[lost].server.Stop()
			after := poster.delivered(poster.submitAt(poster.Note(room, poster.now()), hints...))

			for i, home := range homes {
				if i != lost {
					sample.Equal(t, "the later post is at both homes left", home.stored(after) != nil, true)
					check.Eventually(t, "so is the earlier, with its body", func() bool { return home.stored(before) != nil && hasBody(home.server, m) })
				}
			}
			charter := call(poster.client, wire.Describe, wire.Place{Target: room.ID, Home: hints[0], Mirrors: hints[1:]})
			sample.Equal(t, "the quorum described", charter.Policy.Quorum, 2)
		})
	}
}

func TestReceiptsAreCountedAcrossARestart(t *testing.T) {
	users := federation(t, "a.example", "b.example", "c.example")
	a, b, poster := users[0], users[1], users[2]
	room := a.newTarget(tism.Keep)
	a.amend(room, homedAt(2, a, b))
	b.server.Stop()
	item := poster.submitAt(poster.Note(room, poster.now()), a.domain())
	poster.await(item, wire.Queued, wire.Unavailable)
	a.server.Stop()
	poster.server.Restart()
	b.server.Restart()
	poster.delivered(item)
}

func TestOneHomesRefusalFailsNoPost(t *testing.T) {
	users := federation(t, "a.example", "b.example", "c.example")
	a, b, poster := users[0], users[1], users[2]
	liar, room := newImpostor(t, poster.server, "liar.example"), a.newTarget(tism.Keep)
	old := room.Amend(func(terms *target.Terms) { terms.Home = liar.domain })
	charter := room.Amend(func(terms *target.Terms) { terms.Mirrors, terms.Quorum = []keys.Domain{a.domain(), b.domain()}, 2 })
	call(a.client, wire.Enact, wire.EnactRequest{Charter: *charter})
	check.Eventually(t, "the mirror is a home", func() bool { return b.isHomeOf(room) })
	answer(liar, wire.Describe, func(context.Context, wire.Place) target.Charter { return *old })

	liar.onDeliver(func(target.Item) wire.Delivery {
		return wire.Delivery{Error: wire.Closed.Errorf("closed"), Latest: old}
	})
	poster.delivered(poster.submitAt(poster.Note(room, poster.now()), charter.Policy.Homes()...))

	// Nor is its receipt enough under the policy that it replays.
	liar.onDeliver(func(item target.Item) wire.Delivery {
		return wire.Delivery{Receipt: liar.receipt(item).Receipt, Latest: old}
	})
	item := poster.delivered(poster.submitAt(poster.Note(room, poster.now()), charter.Policy.Homes()...))
	sample.Equal(t, "an honest home has it", a.stored(item) != nil || b.stored(item) != nil, true)
}

func TestAClosedTargetBouncesWithAHomeDown(t *testing.T) {
	users := federation(t, "a.example", "b.example", "c.example")
	a, b, poster := users[0], users[1], users[2]
	room := a.newTarget(tism.Keep)
	a.amend(room, homedAt(1, a, b))
	a.amend(room, sample.Close)
	a.server.Stop()
	outcome := poster.settled(poster.submitAt(poster.Note(room, poster.now()), a.domain(), b.domain()))
	sample.Equal(t, "the reason", sample.KindOf(outcome.Reason), wire.Closed)
}

func TestAReceiptListsThePostInThePostersCache(t *testing.T) {
	alice, bob, _ := pair(t)
	room := alice.newTarget(tism.Keep)
	bob.follow(room)
	sample.Equal(t, "it is cached", bob.stored(bob.post(room)) != nil, true)
}

func TestATargetMovesWithItsBodies(t *testing.T) {
	users := federation(t, "a.example", "b.example", "c.example", "d.example")
	owner, first, second, poster := users[0], users[1], users[2], users[3]
	room := owner.newTarget(tism.Keep)
	owner.amend(room, homedAt(1, first))
	item, m := poster.sendLarge(room, sample.Large)
	poster.delivered(item)
	full := first.mirrored(owner)

	// Under pull a home copies no body, yet the poster has let go of this one.
	owner.amend(room, func(terms *target.Terms) { terms.Strategy.Routine = tism.Pull })
	second.server.Stop()
	call(owner.client, wire.Proclaim, wire.ProclaimRequest{Charter: *room.Amend(homedAt(1, second))})
	late := poster.submitAt(poster.Note(room, poster.now()), first.domain())
	poster.await(late, wire.Queued, wire.Unavailable)
	sample.Equal(t, "the former home keeps all meanwhile", first.mirrored(owner), full)

	second.server.Restart()
	poster.delivered(late)
	check.Eventually(t, "the former home has let go", func() bool { return first.stored(item) == nil && !hasBody(first.server, m) })
	sample.Equal(t, "the new home has it all", second.stored(item) != nil && second.stored(late) != nil && hasBody(second.server, m), true)

	charter := call(poster.client, wire.Describe, wire.Place{Target: room.ID, Home: first.domain()})
	sample.Equal(t, "an old invite leads on", charter.Policy.Home, second.domain())
	poster.delivered(poster.submitAt(poster.Note(room, poster.now()), first.domain()))
}

func TestChangingTheStrategyLosesNoBody(t *testing.T) {
	users := federation(t, "a.example", "b.example", "c.example")
	owner, poster, reader := users[0], users[1], users[2]
	room := owner.newTarget(tism.Pull)
	sent := map[*target.Item]sample.Message{}
	for _, next := range []tism.Routine{tism.Keep, tism.Hold, tism.Flood, tism.Pull} {
		item, m := poster.sendLarge(room, sample.Large)
		sent[new(poster.delivered(item))] = m
		owner.amend(room, func(terms *target.Terms) { terms.Strategy.Routine = next })
	}
	reader.follow(room)
	for item, m := range sent {
		reader.reads(*item, m)
	}
}
