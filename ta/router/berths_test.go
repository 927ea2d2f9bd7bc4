package router

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// asker returns a session, and the way to it.
func (b *bench) asker(name keys.Name) (*sitter, wire.Trail) {
	s := b.sit(Party{Account: name}, wire.Interests{Offers: filters(fmt.Sprintf("who = %q", name))})
	check.OK(b.t, s.ask(fmt.Sprintf("who = %q", name)))
	return s, s.take().Items[0].Query.Trail
}

func TestAskersWhoNeverRespondStallNobodyElse(t *testing.T) {
	for silent := 1; silent <= 3; silent++ {
		synctest.Test(t, func(t *testing.T) {
			b := newBench(t, nobody{})
			for n := range silent {
				_, way := b.asker(keys.Name(fmt.Sprint("silent", n)))
				for range 30 {
					b.relay(bob, wire.Missive{To: way})
					b.relay(bob, wire.Missive{To: way})
				}
			}
			honest, way := b.asker("alice")
			time.Sleep(4 * grace)
			began, answer := time.Now(), b.relay(bob, wire.Missive{To: way})
			check.Sure(b.Respond(t.Context(), alice, wire.Response{Session: honest.id, Number: honest.take().Items[0].Relayed.Number, Sealed: []byte("thanks")}))
			check.Equal(t, "the response", answer(), "thanks")
			check.Equal(t, "it was held up", time.Since(began) > time.Second, false)
		})
	}
}

func TestNothingQueuesBehindASlowRelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, nobody{})
		slow, way := b.asker("alice")
		first := b.relay(bob, wire.Missive{To: way})
		number := slow.take().Items[0].Relayed.Number
		for range b.meters.of(alice).towards.size - 1 {
			b.relay(bob, wire.Missive{To: way})
		}
		time.Sleep(2 * grace)
		began := time.Now()
		check.Equal(t, "one more is refused", strings.Contains(b.relay(bob, wire.Missive{To: way})(), "too much just now"), true)
		check.Equal(t, "after", time.Since(began), 0)
		check.Sure(b.Respond(t.Context(), alice, wire.Response{Session: slow.id, Number: number, Sealed: []byte("late")}))
		check.Equal(t, "a slow one that crowded nobody", first(), "late")
	})
}

// refused is a keeper whose work always finds no room.
type refused struct {
	nobody
	calls *atomic.Int64
}

func (r refused) Asked(context.Context, Seat, wire.Query) error {
	r.calls.Add(1)
	return wire.Full
}

func TestAKeeperThatFindsNoRoomIsAskedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keeper := refused{calls: new(atomic.Int64)}
		b := newBench(t, keeper)
		check.OK(t, b.Stand(Seat{Account: "bob", ID: wire.Session{7}}, filters("n = 1")...))
		check.OK(t, b.sit(alice, wire.Interests{}).ask("n = 1"))
		time.Sleep(time.Minute)
		check.Equal(t, "calls", keeper.calls.Load(), keeperTries)
	})
}
