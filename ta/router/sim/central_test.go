package sim

import (
	"fmt"
	"testing"

	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// central is a matcher that knows every filter, and judges what a network delivers.
type central struct {
	t        *testing.T
	parent   []int // of each agent, or -1
	sessions map[Client]*session
	flights  map[wire.FlightID]*flight
	standing map[wire.FlightID]*flight

	// moving is set from a change of links until the network has settled. What is
	// sent in that time may be lost, and a standing query may come by its new way too.
	moving bool
	// renewing is set while standing queries may be heard again.
	renewing bool
}

type session struct {
	routes    map[wire.RouteNumber]wire.Route
	confirmed map[wire.RouteNumber]bool
	follows   map[wire.FlightID]bool // the standing queries that it has heard, and not their end
}

// flight is a publication or a query.
type flight struct {
	from  Client
	frame wire.Frame
	heard map[Client]int
	owed  map[Client][]wire.RouteNumber // it must arrive if any of these routes stays
}

func fits(route wire.Route, frame wire.Frame) bool {
	if frame.Query != nil {
		return route.Offer && frame.Query.Filter.Reaches(*route.Filter)
	}
	return !route.Offer && route.Filter.Match(frame.Publication.Attrs)
}

func (s *session) fitting(frame wire.Frame) (numbers []wire.RouteNumber) {
	for number, route := range s.routes {
		if fits(route, frame) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// ancestry returns an agent and those above it, its root last.
func (c *central) ancestry(agent int) (line []int) {
	for ; agent >= 0; agent = c.parent[agent] {
		line = append(line, agent)
	}
	return line
}

func (c *central) root(agent int) int {
	line := c.ancestry(agent)
	return line[len(line)-1]
}

// audience returns the clients that should hear a flight, with their routes that fit it.
func (c *central) audience(f *flight) map[Client][]wire.RouteNumber {
	audience := map[Client][]wire.RouteNumber{}
	for client, s := range c.sessions {
		if numbers := s.fitting(f.frame); len(numbers) > 0 && c.root(client.Agent) == c.root(f.from.Agent) {
			audience[client] = numbers
		}
	}
	return audience
}

// span returns the least number of links that join a flight to its audience.
func (c *central) span(f *flight) (links int) {
	below, ends := map[int]int{}, []Client{f.from}
	for client := range c.audience(f) {
		ends = append(ends, client)
	}
	for _, client := range ends {
		for _, agent := range c.ancestry(client.Agent) {
			below[agent]++
		}
	}
	for _, count := range below {
		if count < len(ends) {
			links++
		}
	}
	return links
}

// launch notes a flight. It is owed to the routes that are confirmed by now.
func (c *central) launch(id wire.FlightID, from Client, frame wire.Frame) *flight {
	f := &flight{from: from, frame: frame, heard: map[Client]int{}, owed: map[Client][]wire.RouteNumber{}}
	if frame.Query != nil && frame.Query.Standing {
		c.standing[id] = f
		return f
	}
	c.flights[id] = f
	for client, numbers := range c.audience(f) {
		for _, number := range numbers {
			if c.sessions[client].confirmed[number] {
				f.owed[client] = append(f.owed[client], number)
			}
		}
	}
	return f
}

// deliver judges a frame for a client.
func (c *central) deliver(client Client, frame wire.Frame) {
	s := c.sessions[client]
	switch {
	case s == nil:
		c.t.Fatalf("%v is closed, and gets %+v", client, frame)
	case frame.Confirm != 0:
		if _, held := s.routes[frame.Confirm]; !held || s.confirmed[frame.Confirm] {
			c.t.Fatalf("%v has route %d confirmed again, or after its end", client, frame.Confirm)
		}
		s.confirmed[frame.Confirm] = true
	case frame.End != nil:
		delete(s.follows, *frame.End)
	case len(s.fitting(frame)) == 0:
		c.t.Fatalf("%v gets %s, which it did not ask for", client, describe(frame))
	case frame.Query != nil && frame.Query.Standing:
		if s.follows[frame.Query.ID] && !c.moving && !c.renewing {
			c.t.Fatalf("%v gets the standing %s twice", client, describe(frame))
		}
		s.follows[frame.Query.ID] = true
		if f := c.standing[frame.Query.ID]; f != nil {
			f.heard[client]++
		}
	case frame.Query != nil:
		c.flights[frame.Query.ID].heard[client]++
	default:
		c.flights[frame.Publication.ID].heard[client]++
	}
}

// settled judges a network in which nothing is in flight.
func (c *central) settled() {
	for _, f := range c.flights {
		for client, times := range f.heard {
			if times > 1 {
				c.t.Fatalf("%v got %s %d times", client, describe(f.frame), times)
			}
		}
		for client, numbers := range f.owed {
			for _, number := range numbers {
				if s := c.sessions[client]; !c.moving && s != nil && s.routes[number].Number != 0 && f.heard[client] == 0 {
					c.t.Fatalf("%v missed %s, though %s was confirmed", client, describe(f.frame), s.routes[number].Filter)
				}
			}
		}
	}
	for client, s := range c.sessions {
		for number, route := range s.routes {
			if !s.confirmed[number] {
				c.t.Fatalf("%v never has %s confirmed", client, route.Filter)
			}
		}
		for id := range s.follows {
			if f := c.standing[id]; f == nil || c.root(f.from.Agent) != c.root(client.Agent) {
				c.t.Fatalf("%v is not told that a standing query has gone", client)
			}
		}
	}
	for id, f := range c.standing {
		for client := range c.audience(f) {
			if !c.sessions[client].follows[id] {
				c.t.Fatalf("%v missed the standing %s", client, describe(f.frame))
			}
		}
	}
	clear(c.flights)
	c.moving = false
}

// wantExactly requires that a flight was heard once by its audience, and by nobody else.
func (c *central) wantExactly(f *flight) {
	audience := c.audience(f)
	for client := range c.sessions {
		if want := min(1, len(audience[client])); f.heard[client] != want {
			c.t.Fatalf("%v got %s %d times, want %d", client, describe(f.frame), f.heard[client], want)
		}
	}
}

func describe(frame wire.Frame) string {
	if frame.Query != nil {
		return "query " + frame.Query.Filter.String()
	}
	return fmt.Sprint("publication ", map[string]filter.Value(frame.Publication.Attrs))
}
