package router

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
)

// clerk is a keeper that responds with the account's name.
type clerk struct{ asked chan asking }

func (c clerk) Asked(_ context.Context, seat Seat, q wire.Query) error {
	c.asked <- asking{seat: seat, query: &q}
	return nil
}

func (clerk) Relayed(_ context.Context, seat Seat, _ wire.Trail, sealed []byte) ([]byte, error) {
	if string(sealed) == "fail" {
		return nil, errors.New("the disk of a.example is broken")
	}
	return []byte("kept for " + seat.Account), nil
}

// relay starts one, and returns what waits for its response or its error's words.
func (b *bench) relay(by Party, m wire.Missive) (wait func() string) {
	done := make(chan string, 1)
	go func() {
		response, err := b.Retrace(b.t.Context(), by, m)
		if err != nil {
			response = []byte(err.Error())
		}
		done <- string(response)
	}()
	return func() string { return <-done }
}

func TestASeatStandsForAnAccount(t *testing.T) {
	c := clerk{make(chan asking, 8)}
	b, seat := newBench(t, c), Seat{Account: "bob", ID: wire.Session{7}}
	check.Is(t, "everything", b.Stand(seat, filters("topic any")...), wire.Invalid)
	check.OK(t, b.Stand(seat, filters(`topic = "go"`)...))
	check.Equal(t, "routed", b.AwaitStand(t.Context(), seat), true)
	asker := b.sit(alice, wire.Interests{})
	check.OK(t, errors.Join(asker.ask(`topic = "rust"`), asker.ask(`topic = "go"`)))
	asked := <-c.asked
	check.Equal(t, "the seat", asked.seat, seat)
	check.Equal(t, "the query", asked.query.Filter.String(), `topic = "go"`)

	promise := b.relay(bob, wire.Missive{To: asked.query.Trail, Session: seat.ID, Sealed: []byte("promise")})
	relayed := asker.take().Items[0].Relayed
	check.Sure(b.Respond(t.Context(), bob, wire.Response{Session: asker.id, Number: relayed.Number, Sealed: []byte("not mine")}))
	check.Sure(b.Respond(t.Context(), alice, wire.Response{Session: asker.id, Number: relayed.Number, Sealed: []byte("thanks")}))
	check.Equal(t, "the asker's response", promise(), "thanks")
	check.Equal(t, "the way back", b.relay(alice, wire.Missive{To: relayed.From})(), "kept for bob")
	check.Equal(t, "an error names a domain", strings.Contains(b.relay(alice, wire.Missive{To: relayed.From, Sealed: []byte("fail")})(), "example"), false)

	check.OK(t, b.Stand(seat))
	check.Equal(t, "offers left", b.Status().Own.Offers, 0)
}

func TestWhatASessionLeavesGoesToItsAccount(t *testing.T) {
	for name, leave := range map[string]func(*sitter, *wire.Relayed){
		"it hangs up": func(s *sitter, _ *wire.Relayed) { s.hangUp() },
		"it lapses":   func(s *sitter, _ *wire.Relayed) { s.advance(wire.SessionTerm + time.Second) },
		"it declines": func(s *sitter, r *wire.Relayed) {
			check.Sure(s.Respond(t.Context(), alice, wire.Response{Session: s.id, Number: r.Number, Declined: true}))
		},
	} {
		b := newBench(t, clerk{})
		asker, source := b.sit(alice, wire.Interests{}), b.sit(bob, wire.Interests{Offers: filters("n = 1")})
		check.OK(t, asker.ask("n = 1"))
		answer := b.relay(bob, wire.Missive{To: source.take().Items[0].Query.Trail})
		leave(asker, asker.take().Items[0].Relayed)
		check.Equal(t, name, answer(), "kept for alice")
	}
}
