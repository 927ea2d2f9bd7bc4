package wire

import (
	"time"

	"example.org/ums/keys"
	"example.org/ums/tism/filter"
)

// FlightID is chosen at random for one publication or query, by its author.
type FlightID [16]byte

// Publication is an event of the router, as `ums pub` makes one. (An [Event] is
// news of an account.) It says nothing of where or when it began.
type Publication struct {
	ID    FlightID     `cbor:"1,keyasint"`
	Attrs filter.Attrs `cbor:"2,keyasint"`
}

// Query asks the offers that its filter reaches. It names nobody.
type Query struct {
	ID     FlightID      `cbor:"1,keyasint"`
	Filter filter.Filter `cbor:"2,keyasint"`
	// Key is made for this query alone. Answers are sealed to it.
	Key keys.Recipient `cbor:"3,keyasint"`
	// Trail leads back to the asker.
	Trail Trail `cbor:"4,keyasint"`
	// Standing keeps the query for [StandingTerm], for offers that come later. To
	// renew it, ask again with the same ID: each offer then hears it again, as it
	// does when the way between the two has changed, and keeps the newest Trail.
	Standing bool `cbor:"5,keyasint,omitempty"`
}

// The lease of a standing query, and how often its asker renews it.
const (
	StandingTerm    = 90 * time.Second
	StandingRenewal = StandingTerm / 3
)

// The shape of a [Trail]. The longest way through a tree 16 deep passes 33 agents.
const (
	TrailSlots    = 34
	TrailSlotSize = 128
)

// Trail is a way back through the tree, as slots that only the agents who wrote
// them can read. Its size is fixed, so it does not tell how long the way is.
type Trail [TrailSlots * TrailSlotSize]byte

// RouteNumber names a [Route] among those that one sender has given one receiver.
// It is never zero.
type RouteNumber uint64

// Route asks for the publications that a filter matches or, as an offer, for the
// queries that reach it. It lasts until it is dropped or its link ends.
type Route struct {
	Number RouteNumber `cbor:"1,keyasint"`
	Offer  bool        `cbor:"2,keyasint,omitempty"`
	// Filter is nil to ask for everything, which a neighbour does while it has more
	// filters than a link may carry.
	Filter *filter.Filter `cbor:"3,keyasint,omitempty"`
}

// Frame is one step of routing, between neighbours or between an agent and its
// client. Exactly one field is set.
type Frame struct {
	Route *Route `cbor:"1,keyasint,omitempty"`
	// Drop takes back one of the sender's routes.
	Drop RouteNumber `cbor:"2,keyasint,omitempty"`
	// Confirm says that one of the receiver's routes holds everywhere behind the sender.
	Confirm     RouteNumber  `cbor:"3,keyasint,omitempty"`
	Publication *Publication `cbor:"4,keyasint,omitempty"`
	Query       *Query       `cbor:"5,keyasint,omitempty"`
	// End takes back a standing query.
	End *FlightID `cbor:"6,keyasint,omitempty"`
}

// Check refuses a frame that is not exactly one step.
func (f Frame) Check() error {
	steps := 0
	for _, set := range []bool{f.Route != nil, f.Drop != 0, f.Confirm != 0, f.Publication != nil, f.Query != nil, f.End != nil} {
		if set {
			steps++
		}
	}
	switch {
	case steps != 1:
		return Invalid.Errorf("a frame has %d steps, and must have one", steps)
	case f.Route != nil && f.Route.Number == 0:
		return Invalid.Errorf("a route has no number")
	case f.Route != nil && f.Route.Filter != nil && f.Route.Filter.IsZero(), f.Query != nil && f.Query.Filter.IsZero():
		return Invalid.Errorf("a filter is empty")
	case f.Publication != nil:
		return Invalid.Wrap(f.Publication.Attrs.Check())
	case f.Query != nil:
		return Invalid.Wrap(f.Query.Key.Check())
	}
	return nil
}
