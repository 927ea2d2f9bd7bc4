package router

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/router/table"
	"example.org/ums/ta/wire"
)

// neighbour joins one, and returns what hands the router its frames.
func (b *bench) neighbour(domain keys.Domain) (send func(wire.Frame)) {
	b.lock()
	defer b.unlock()
	b.neighbours[domain] = &neighbour{domain: domain, up: true}
	b.table.Join(face{neighbour: b.neighbours[domain]}, table.Neighbour)
	return func(frame wire.Frame) { links{b.Router}.Frame(domain, codec.Encode(frame)) }
}

func route(number int, text string) wire.Frame {
	return wire.Frame{Route: &wire.Route{Number: wire.RouteNumber(number), Filter: &filters(text)[0]}}
}

func TestANeighbourIsHeldToItsRatesAndSlowsNoOther(t *testing.T) {
	long := `x = "` + strings.Repeat("a", 600) + `"`
	for name, c := range map[string]struct {
		frame func(n int) wire.Frame
		take  time.Duration // for each
	}{
		"events":       {func(int) wire.Frame { return wire.Frame{Publication: &wire.Publication{Attrs: number(1)}} }, time.Second / 5000},
		"queries":      {func(int) wire.Frame { return wire.Frame{Query: new(newQuery("n = 1"))} }, time.Second / 500},
		"filters":      {func(n int) wire.Frame { return route(n, "n = 1") }, time.Second / 10_000},
		"long filters": {func(n int) wire.Frame { return route(n, long) }, 3 * time.Second / 10_000},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBench(t, nobody{})
			m := b.meters.of(Party{Agent: "busy.example"})
			for _, g := range []gauge{m.events, m.queries, m.filters} {
				g.ReserveN(time.Now(), g.Burst())
			}
			for _, from := range []struct {
				domain keys.Domain
				take   time.Duration
			}{{"busy.example", 100 * c.take}, {"calm.example", 0}} {
				send, began := b.neighbour(from.domain), time.Now()
				for n := range 100 {
					send(c.frame(n + 1))
				}
				check.Equal(t, fmt.Sprint(name, " of ", from.domain), time.Since(began).Round(time.Millisecond), from.take)
			}
		})
	}
}

func TestANeighboursFiltersAreCountedAndBounded(t *testing.T) {
	b := newBench(t, nobody{})
	limits := table.Standard
	limits.LinkFilters = 3
	b.lock()
	b.table = table.New[face](limits)
	b.unlock()
	send := b.neighbour("b.example")
	for n := range 5 {
		send(route(n+1, fmt.Sprint("n = ", n)))
	}
	check.Equal(t, "held", b.Status().Link("b.example").Held, wire.FilterCounts{Subscriptions: 3})
	check.Equal(t, "it asks for everything", b.Status().Link("b.example").Greedy, false)
	send(wire.Frame{Route: &wire.Route{Number: 9, Offer: true}})
	check.Equal(t, "it asks for everything now", b.Status().Link("b.example").Greedy, true)
}
