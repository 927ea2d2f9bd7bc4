package ta_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/target"
)

// stopClock restarts a user's server with a clock that only ticks when it is
// read, so that no retry comes due and no allowance is refilled.
func (u *user) stopClock() {
	start := time.Now()
	var ticks atomic.Int64
	u.server.Config.Clock = func() time.Time { return start.Add(time.Duration(ticks.Add(1)) * time.Microsecond) }
	u.server.Restart()
}

func TestAFlappingPeerHasItsQueueRetriedOnce(t *testing.T) {
	alice := alone(t)
	alice.stopClock()
	home := newImpostor(t, alice.server, "b.example")
	inbox := home.newTarget()
	first := alice.Note(inbox, alice.now())
	var tries atomic.Int32
	answer(home, wire.Deliver, func(_ context.Context, items []target.Item) []wire.Delivery {
		if slices.Contains(sample.IDs(items...), first.Entry.ID()) {
			tries.Add(1)
		}
		return nil
	})
	call(alice.client, wire.Submit, []wire.Post{inbox.Tracked(first)})
	alice.await(first, wire.Queued, wire.Unavailable)
	for range 5 {
		call(home.in(link.Guest), wire.Hello, wire.HelloRequest{Domain: home.domain})
		alice.await(alice.send(inbox), wire.Queued, wire.Unavailable)
	}
	check.Eventually(t, "the first hello has had its retry", func() bool { return tries.Load() > 1 })
	sample.Equal(t, "tries", tries.Load(), 2)
}

func TestAPeerThatFailsRequestsHasNoPostTriedBeforeItsTime(t *testing.T) {
	alice := alone(t)
	home := newImpostor(t, alice.server, "b.example")
	inbox := home.newTarget()
	first := alice.Note(inbox, alice.now())
	var tries atomic.Int32
	answer(home, wire.Deliver, func(_ context.Context, items []target.Item) []wire.Delivery {
		if slices.Contains(sample.IDs(items...), first.Entry.ID()) {
			tries.Add(1)
		}
		return nil
	})
	call(alice.client, wire.Submit, []wire.Post{inbox.Tracked(first)})
	sendAfter := func(pause time.Duration) {
		alice.server.Advance(pause)
		alice.await(alice.send(inbox), wire.Queued, wire.Unavailable)
	}
	alice.await(first, wire.Queued, wire.Unavailable)
	sendAfter(time.Hour) // The first is then not due for a quarter of an hour.
	before := tries.Load()
	for range 3 {
		sendAfter(time.Minute)
	}
	sample.Equal(t, "further tries", tries.Load()-before, 0)
}

func TestACrowdOfNewDomainsKeepsNoKnownOneOut(t *testing.T) {
	alice, bob, _ := strangers(t)
	bob.post(alice.Inbox)
	alice.stopClock()
	const allowance = 200
	hello := func(i int) wire.HelloRequest {
		return wire.HelloRequest{Domain: keys.Domain(fmt.Sprintf("d%d.example", i))}
	}
	for i := range allowance / 20 {
		guest := newGuest(t, alice.server)
		for range 20 {
			refused(guest, wire.NoAgent, wire.Hello, hello(i))
		}
	}
	refused(newGuest(t, alice.server), wire.Unavailable, wire.Hello, hello(allowance))
	bob.server.Restart()
	bob.hangUp()
	sample.Equal(t, "the card", call(bob.client, wire.Card, alice.Address).Address, alice.Address)
}
