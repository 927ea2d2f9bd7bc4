package router

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/tism/filter"
)

func number(n int) filter.Attrs { return filter.Attrs{"n": filter.Int(int64(n))} }

func numbers(tidings wire.Tidings) (all []int64) {
	for _, item := range tidings.Items {
		n, _ := item.Event.Attrs["n"].Int()
		all = append(all, n)
	}
	return all
}

func TestALostReplyLosesAndRepeatsNothing(t *testing.T) {
	b := newBench(t, nobody{})
	s := b.sit(alice, wire.Interests{Subscriptions: filters("n > 0", "n > 1")})
	for n := range 3 {
		check.OK(t, b.emit(bob, number(n)))
	}
	check.Same(t, "the lost reply", numbers(check.Sure(s.poll())), []int64{1, 2})
	check.Same(t, "the repeat", numbers(s.take()), []int64{1, 2})
	twice := wire.Publication{ID: wire.FlightID{1}, Attrs: number(3)}
	check.Sure(b.Emit(t.Context(), bob, twice))
	check.Sure(b.Emit(t.Context(), bob, twice))
	check.Same(t, "the next", numbers(s.take()), []int64{3})
}

func TestALateRepeatUndoesNoChange(t *testing.T) {
	b := newBench(t, nobody{})
	s := b.sit(alice, wire.Interests{Version: 2, Subscriptions: filters("n = 2")})
	check.Sure(b.Register(t.Context(), alice, wire.Interests{Session: s.id, Version: 1, Subscriptions: filters("n = 1")}))
	check.OK(t, errors.Join(b.emit(bob, number(1)), b.emit(bob, number(2))))
	check.Same(t, "events", numbers(s.take()), []int64{2})
}

func TestASessionBelongsToItsAccountAndLapses(t *testing.T) {
	b := newBench(t, nobody{})
	s := b.sit(alice, wire.Interests{Subscriptions: filters("n = 1"), Offers: filters("n = 2"), Standing: []wire.Query{newQuery("m = 3")}})
	other := &sitter{bench: b, by: bob, id: s.id}
	check.Is(t, "another account", check.Err(other.poll()), wire.NotFound)
	other.hangUp()
	b.advance(wire.SessionTerm)
	s.renew()
	b.advance(wire.SessionTerm)
	check.Equal(t, "renewed", b.Status().Own, wire.FilterCounts{Subscriptions: 1, Offers: 1, Standing: 1})
	b.advance(time.Second)
	check.Is(t, "lapsed", check.Err(s.poll()), wire.NotFound)
	check.Equal(t, "accounts that are still charged", len(b.usage), 0)
}

func TestStandingQueriesAreRenewedAndEndWithTheirSession(t *testing.T) {
	b := newBench(t, nobody{})
	q := newQuery("year > 1930")
	asker := b.sit(alice, wire.Interests{Standing: []wire.Query{q}})
	source := b.sit(bob, wire.Interests{Offers: filters("year = 1939")})
	check.Equal(t, "a later offer hears it", source.take().Items[0].Query.ID, q.ID)
	for range 2 {
		asker.renew()
		source.renew()
		b.advance(wire.StandingRenewal/2 + time.Second)
	}
	check.Equal(t, "and its renewal", source.take().Items[0].Query.ID, q.ID)
	asker.hangUp()
	check.Equal(t, "and its end", *source.take().Items[0].Ended, q.ID)
}

func TestASlowReaderIsToldWhatItMissed(t *testing.T) {
	b := newBench(t, nobody{})
	s := b.sit(alice, wire.Interests{Subscriptions: filters("n >= 0")})
	const sent = 2 * maxQueued / filter.MaxValue
	b.lock()
	for n := range sent {
		attrs := filter.Attrs{"n": filter.Int(int64(n)), "text": filter.String(strings.Repeat("x", filter.MaxValue))}
		check.OK(t, b.table.Publish(wire.Publication{ID: wire.FlightID{1, byte(n), byte(n >> 8)}, Attrs: attrs}))
	}
	b.unlock()
	for came, missed := uint64(0), uint64(0); came+missed < sent; {
		tidings := s.take()
		check.Equal(t, "the reply fits", len(codec.Encode(tidings)) < link.MaxPayload, true)
		check.Equal(t, "the first of the reply", numbers(tidings)[0], int64(came))
		came, missed = came+uint64(len(tidings.Items)), tidings.Missed
		check.Equal(t, "half or more were missed", missed >= sent/2, true)
	}
	s.hangUp()
	check.Equal(t, "left in the buffers", b.buffered, 0)
}

func TestBadInterestsAreRefused(t *testing.T) {
	b := newBench(t, nobody{})
	for name, c := range map[string]struct {
		wire.Interests
		want wire.Kind
	}{
		"an offer of everything": {wire.Interests{Offers: filters("n any")}, wire.Invalid},
		"no filter":              {wire.Interests{Subscriptions: []filter.Filter{{}}}, wire.Invalid},
		"no key":                 {wire.Interests{Standing: []wire.Query{{Filter: filters("n = 1")[0]}}}, wire.Invalid},
		"an empty query":         {wire.Interests{Standing: []wire.Query{{Key: anyKey}}}, wire.Invalid},
		"many filters":           {wire.Interests{Subscriptions: make([]filter.Filter, wire.MaxInterests+1)}, wire.TooLarge},
		"many queries":           {wire.Interests{Standing: make([]wire.Query, wire.MaxStanding+1)}, wire.TooLarge},
	} {
		check.Is(t, name, check.Err(b.trySit(alice, c.Interests)), c.want)
	}
	check.Equal(t, "sessions", b.Status().Sessions, 0)
}

func TestOneAccountCannotCrowdOutAnother(t *testing.T) {
	var many []filter.Filter
	for n := range wire.MaxInterests {
		many = append(many, filters(fmt.Sprintf("n = %d", n))...)
	}
	for name, c := range map[string]struct {
		interests func() wire.Interests
		fit       int
	}{
		"sessions": {func() wire.Interests { return wire.Interests{} }, maxSessions},
		"filters":  {func() wire.Interests { return wire.Interests{Subscriptions: many} }, maxFilters / len(many)},
		"standing": {func() wire.Interests {
			return wire.Interests{Standing: []wire.Query{newQuery("a = 1"), newQuery("a = 2")}}
		}, maxStanding / 2},
	} {
		b := newBench(t, nobody{})
		var last *sitter
		for range c.fit {
			last = b.sit(alice, c.interests())
		}
		check.Is(t, name, check.Err(b.trySit(alice, c.interests())), wire.Full)
		check.Equal(t, "sessions after the refusal", b.Status().Sessions, c.fit)
		b.sit(bob, c.interests())
		last.hangUp()
		b.sit(alice, c.interests())
	}
}

func TestAnAccountThatGoesTooFastIsRefused(t *testing.T) {
	b := newBench(t, nobody{})
	// With the limiters an hour in debt, the speed of the machine plays no part.
	m := b.meters.of(alice)
	for _, g := range []gauge{m.events, m.queries, m.filters, m.relays} {
		for range int(g.Limit()) * 3600 / g.Burst() {
			g.ReserveN(time.Now(), g.Burst())
		}
	}
	for by, want := range map[Party]error{alice: wire.Full, bob: nil} {
		check.Is(t, "an event", b.emit(by, number(1)), want)
		check.Is(t, "a query", b.sit(by, wire.Interests{}).ask("n = 1"), want)
		check.Is(t, "a filter", check.Err(b.trySit(by, wire.Interests{Offers: filters("n = 1")})), want)
	}
	check.Is(t, "a relay", check.Err(b.Retrace(t.Context(), alice, wire.Missive{})), wire.Full)
}

func FuzzFrame(f *testing.F) {
	b := newBench(f, nobody{})
	b.sit(alice, wire.Interests{Subscriptions: filters("n > 0"), Offers: filters("n = 1")})
	for _, frame := range []wire.Frame{
		{Route: &wire.Route{Number: 1, Filter: &filters("n = 1")[0]}}, {Drop: 1}, {Confirm: 1}, {},
		{Publication: &wire.Publication{Attrs: number(1)}}, {Query: new(newQuery("n = 1"))}, {End: &wire.FlightID{}},
	} {
		f.Add(codec.Encode(frame))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		b.neighbour("b.example")
		links{b.Router}.Frame("b.example", data)
		links{b.Router}.Down("b.example")
		check.Equal(t, "what is held for a link that is down", b.Status().Link("b.example").Held, wire.FilterCounts{})
	})
}
