package table_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/router/table"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// desk is a table whose faces have names: a neighbour's has a dot in it.
type desk struct {
	*table.Table[string]
	t testing.TB
}

func newDesk(t testing.TB, limits table.Limits, faces ...string) desk {
	d := desk{table.New[string](limits), t}
	for _, name := range faces {
		d.Join(name, table.Role(strings.Contains(name, ".")))
	}
	return d
}

func (d desk) from(face string, frames ...wire.Frame) desk {
	d.t.Helper()
	for _, frame := range frames {
		check.OK(d.t, d.Receive(face, frame))
	}
	return d
}

func (d desk) after(time time.Duration) desk {
	for range time / table.TickEvery {
		d.Tick()
	}
	return d
}

// sends requires these frames since it was last called, face by face.
func (d desk) sends(want ...string) {
	d.t.Helper()
	outputs := d.Flush()
	slices.SortStableFunc(outputs, func(a, b table.Output[string]) int { return strings.Compare(a.To, b.To) })
	var got []string
	for _, out := range outputs {
		got = append(got, describe(out))
	}
	check.Equal(d.t, "frames", strings.Join(got, "; "), strings.Join(want, "; "))
}

func subscribe(number int, text string) wire.Frame {
	return wire.Frame{Route: &wire.Route{Number: wire.RouteNumber(number), Filter: new(check.Sure(filter.Parse(text)))}}
}

func offer(number int, text string) wire.Frame {
	frame := subscribe(number, text)
	frame.Route.Offer = true
	return frame
}

func drop(number int) wire.Frame    { return wire.Frame{Drop: wire.RouteNumber(number)} }
func confirm(number int) wire.Frame { return wire.Frame{Confirm: wire.RouteNumber(number)} }
func end(id byte) wire.Frame        { return wire.Frame{End: &wire.FlightID{id}} }

func publish(id byte, x int64) wire.Frame {
	return wire.Frame{Publication: &wire.Publication{ID: wire.FlightID{id}, Attrs: filter.Attrs{"x": filter.Int(x)}}}
}

var key = keys.NewSecret().Opener().Recipient()

func follow(id byte, text string) wire.Frame {
	return wire.Frame{Query: &wire.Query{ID: wire.FlightID{id}, Filter: check.Sure(filter.Parse(text)), Key: key, Standing: true}}
}

func TestWhatACoverHidIsSentBeforeItIsDropped(t *testing.T) {
	d := newDesk(t, table.Standard, "up.example", "ann")
	d.from("ann", subscribe(1, "x < 100"), subscribe(2, "x < 5"), subscribe(3, "x < 50"), subscribe(4, "x < 10")).
		sends("up.example: subscribe 1 x < 100")
	d.from("ann", drop(1)).sends("up.example: subscribe 2 x < 50", "up.example: drop 1")
	d.from("up.example", confirm(1)).sends()
	check.Equal(t, "confirmations", len(d.from("up.example", confirm(2)).Flush()), 3)
	d.from("ann", subscribe(5, "x = 1")).sends("ann: confirm 5")
	d.Leave("ann")
	d.sends("up.example: drop 2")
}

func TestANewNeighbourIsToldOnlyTheWidest(t *testing.T) {
	d := newDesk(t, table.Standard, "ann")
	for n := 1; n <= 50; n++ {
		d.from("ann", subscribe(n, fmt.Sprint("x < ", n))).Flush()
	}
	d.Join("up.example", table.Neighbour)
	d.sends("up.example: subscribe 1 x < 50")
}

func TestAnOfferThatNamesMoreIsNotHiddenByOneThatCoversIt(t *testing.T) {
	newDesk(t, table.Standard, "up.example", "ann").
		from("ann", offer(1, "x < 100"), offer(2, "x < 5 and y = 1"), offer(3, "x < 7")).
		sends("up.example: offer 1 x < 100", "up.example: offer 2 x < 5 and y = 1")
}

func TestARouteIsConfirmedByAllOtherNeighboursOrByPatience(t *testing.T) {
	d := newDesk(t, table.Standard, "a.example", "b.example", "c.example")
	d.from("a.example", subscribe(8, "x = 1"), subscribe(9, "x = 2")).Flush()
	d.from("c.example", confirm(1), confirm(2)).sends()
	d.from("b.example", confirm(1)).sends("a.example: confirm 8")
	d.after(table.Patience - table.TickEvery).sends()
	d.after(table.TickEvery).sends("a.example: confirm 9")
	d.from("b.example", confirm(2)).sends()
}

func TestAFullLinkAsksForEverythingUntilThereIsRoom(t *testing.T) {
	limits := table.Standard
	limits.LinkFilters = 1
	d := newDesk(t, limits, "up.example", "ann", "bob")
	d.from("ann", subscribe(1, "x = 1")).from("bob", subscribe(1, "x = 2")).
		sends("up.example: subscribe 1 x = 1", "up.example: subscribe 2 everything")
	check.Equal(t, "load", d.Load("up.example"), table.Load{Passed: 2, Spilled: 1})
	d.from("up.example", confirm(1), confirm(2), publish(1, 2), publish(2, 3)).
		sends("ann: confirm 1", "bob: confirm 1", "bob: publication 1")
	d.from("ann", drop(1)).sends("up.example: drop 1", "up.example: subscribe 3 x = 2", "up.example: drop 2")
}

func TestAskingForEveryQueryBringsOnlyAShareOfThem(t *testing.T) {
	limits := table.Standard
	limits.LinkFilters, limits.BlindQueries = 9, 4
	d, id := newDesk(t, limits, "up.example", "ann"), byte(0)
	sent := func(text string) int {
		d.after(table.TickEvery).Flush()
		for range 10 {
			id++
			q := follow(id, text)
			q.Query.Standing = false
			d.from("ann", q)
		}
		return len(d.Flush())
	}
	d.from("ann", follow(200, "z = 1")).from("up.example", wire.Frame{Route: &wire.Route{Number: 100, Offer: true}}).sends("up.example: confirm 100")
	check.Equal(t, "queries for a neighbour with no offers", sent("y = 1"), 0)
	for n := 1; n <= limits.LinkFilters; n++ {
		d.from("up.example", offer(n, fmt.Sprint("x = ", n)))
	}
	check.Equal(t, "for one whose link is full", sent("y = 1"), limits.BlindQueries)
	check.Equal(t, "in the next tick", sent("y = 1"), limits.BlindQueries)
	check.Equal(t, "those that reach an offer", sent("x = 1"), 10)
}

func TestRefusalsChangeNothing(t *testing.T) {
	limits := table.Limits{ClientFilters: 2, LinkFilters: 1, ClientStanding: 1}
	everything := func(number wire.RouteNumber) wire.Frame { return wire.Frame{Route: &wire.Route{Number: number}} }
	keyless := follow(2, "x = 1")
	keyless.Query.Key = keys.Recipient{}
	for name, c := range map[string]struct {
		from  string
		frame wire.Frame
		want  wire.Kind
	}{
		"no such face":            {"eve", drop(1), wire.NotFound},
		"no step":                 {"ann", wire.Frame{}, wire.Invalid},
		"two steps":               {"ann", wire.Frame{Drop: 1, Confirm: 1}, wire.Invalid},
		"no number":               {"ann", subscribe(0, "x = 2"), wire.Invalid},
		"a number in use":         {"ann", offer(1, "x = 2"), wire.Exists},
		"an empty filter":         {"ann", wire.Frame{Route: &wire.Route{Number: 2, Filter: new(filter.Filter)}}, wire.Invalid},
		"a client's everything":   {"ann", everything(2), wire.Invalid},
		"a second everything":     {"up.example", everything(3), wire.Invalid},
		"an offer of anything":    {"ann", offer(2, "x any"), wire.Invalid},
		"a neighbour's too":       {"up.example", offer(3, "x any"), wire.Invalid},
		"a long filter":           {"ann", subscribe(2, `x = "`+strings.Repeat("a", 256)+`"`), wire.TooLarge},
		"past a link's bound":     {"up.example", subscribe(3, "x = 2"), wire.TooLarge},
		"too many standing":       {"ann", follow(2, "x = 1"), wire.TooLarge},
		"a query that has no key": {"up.example", keyless, wire.Invalid},
	} {
		d := newDesk(t, limits, "up.example", "ann")
		d.from("ann", subscribe(1, "x = 1"), follow(1, "x = 1")).from("up.example", subscribe(1, "x = 1"), everything(2)).Flush()
		before := d.Load(c.from)
		check.Is(t, name, d.Receive(c.from, c.frame), c.want)
		check.Equal(t, name, d.Load(c.from), before)
		d.sends()
	}
}

func TestAStandingQueryMeetsLaterOffersUntilItsLeaseEnds(t *testing.T) {
	d := newDesk(t, table.Standard, "ann", "bob", "cat")
	d.from("ann", follow(1, "x = 1")).after(wire.StandingRenewal).sends()
	d.from("bob", offer(1, "x < 5"), offer(2, "x < 6")).sends("bob: query 1", "bob: confirm 1", "bob: confirm 2")
	d.from("bob", end(1)).sends() // It is not his to end.
	d.from("ann", follow(1, "x = 1")).sends("bob: query 1")
	d.after(wire.StandingTerm - table.TickEvery).sends()
	d.after(table.TickEvery).sends("bob: end 1")
	d.from("cat", offer(1, "x < 5")).sends("cat: confirm 1")
}

func TestRenewalsGoOnOnceATick(t *testing.T) {
	d := newDesk(t, table.Standard, "up.example", "bob")
	d.from("bob", offer(1, "x < 5")).Flush()
	d.from("up.example", slices.Repeat([]wire.Frame{follow(1, "x = 1")}, 5)...).sends("bob: query 1")
	d.after(2 * table.TickEvery).sends("bob: query 1")
}

func TestAStandingQueryThatIsNotKeptStillArrivesAtEachRenewal(t *testing.T) {
	limits := table.Standard
	limits.LinkStanding = 0
	d := newDesk(t, limits, "up.example", "bob")
	d.from("up.example", follow(1, "x = 1")).from("bob", offer(1, "x < 5")).after(wire.StandingRenewal).Flush()
	d.from("up.example", follow(1, "x = 1"), follow(1, "x = 1")).sends("bob: query 1")
	check.Equal(t, "kept", d.Load("up.example").Standing, 0)
}

// FuzzReceive has a neighbour and a client send any frames, and then leave nothing behind.
func FuzzReceive(f *testing.F) {
	f.Add(codec.Encode([]wire.Frame{
		subscribe(1, "x < 5"), offer(1, "x = 1"), follow(1, "x = 1"), publish(2, 1), offer(2, "x < 9"), confirm(1), end(1), drop(1),
	}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var frames []wire.Frame
		if codec.DecodeLoose(data, &frames) != nil {
			return
		}
		senders := []string{"a.example", "ann"}
		d := newDesk(t, table.Limits{ClientFilters: 4, LinkFilters: 2, ClientStanding: 1, LinkStanding: 1}, "a.example", "ann", "b.example")
		for n, frame := range frames {
			_ = d.Receive(senders[n%2], frame)
			d.Tick()
		}
		for _, name := range senders {
			d.Leave(name)
		}
		for _, out := range d.Flush() {
			check.OK(t, out.Frame.Check())
		}
		check.Equal(t, "what is left", d.Load("b.example"), table.Load{})
	})
}

func TestTheSearchForACoverIsNotCrowdedOutByEqualityTests(t *testing.T) {
	d := newDesk(t, table.Standard, "up.example", "ann")
	for n := 1; n <= 1000; n++ {
		d.from("ann", subscribe(n, fmt.Sprint("x = ", n)))
	}
	d.from("ann", subscribe(1001, "x < 0")).Flush()
	d.from("ann", subscribe(1002, "x = -1"), subscribe(1003, "x = 999 and y = 1")).sends()
}
