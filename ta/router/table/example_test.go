package table_test

import (
	"fmt"

	"example.org/ums/ta/router/table"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// A subscription goes up to the parent, is confirmed, and draws what it matches.
func Example() {
	t := table.New[string](table.Standard)
	t.Join("parent", table.Neighbour)
	t.Join("alice", table.Client)
	receive := func(from string, frame wire.Frame) {
		if err := t.Receive(from, frame); err != nil {
			fmt.Println(err)
		}
		for _, out := range t.Flush() {
			fmt.Println(describe(out))
		}
	}
	cheap, _ := filter.Parse("price < 400")
	receive("alice", wire.Frame{Route: &wire.Route{Number: 7, Filter: &cheap}})
	receive("parent", wire.Frame{Confirm: 1})
	receive("parent", wire.Frame{Publication: &wire.Publication{ID: wire.FlightID{1}, Attrs: filter.Attrs{"price": filter.Int(500)}}})
	receive("parent", wire.Frame{Publication: &wire.Publication{ID: wire.FlightID{2}, Attrs: filter.Attrs{"price": filter.Int(300)}}})
	receive("alice", wire.Frame{Drop: 7})
	// Output:
	// parent: subscribe 1 price < 400
	// alice: confirm 7
	// alice: publication 2
	// parent: drop 1
}

func describe(out table.Output[string]) string {
	switch f := out.Frame; {
	case f.Route != nil:
		verb, what := "subscribe", "everything"
		if f.Route.Offer {
			verb = "offer"
		}
		if f.Route.Filter != nil {
			what = f.Route.Filter.String()
		}
		return fmt.Sprintf("%s: %s %d %s", out.To, verb, f.Route.Number, what)
	case f.Drop != 0:
		return fmt.Sprintf("%s: drop %d", out.To, f.Drop)
	case f.Confirm != 0:
		return fmt.Sprintf("%s: confirm %d", out.To, f.Confirm)
	case f.Publication != nil:
		return fmt.Sprintf("%s: publication %d", out.To, f.Publication.ID[0])
	case f.Query != nil:
		return fmt.Sprintf("%s: query %d", out.To, f.Query.ID[0])
	default:
		return fmt.Sprintf("%s: end %d", out.To, f.End[0])
	}
}
