// Package sim runs many real routing tables in one process. A [Network] carries
// their frames in any order that real links could, and a [Scenario] sets the cost
// of a query on one against Gnutella's flooding.
package sim

import (
	"fmt"
	"slices"

	"example.org/ums/ta/router/table"
	"example.org/ums/ta/wire"
)

// Client is a device's session at one of a network's agents.
type Client struct{ Agent, Number int }

// Link joins two agents. Each end has its own view of whether it is up.
type Link struct{ ends [2]end }

// end is one agent's side of a link, with what is on its way there.
type end struct {
	agent    int
	other    *end
	up       bool
	arriving []arrival
}

// arrival is a frame, or the news that a link has come up or gone down.
type arrival struct {
	frame    wire.Frame
	up, down bool
}

// face is a link's end, or else a client.
type face struct {
	end    *end
	client Client
}

// Traffic counts the frames that have crossed links.
type Traffic struct{ Routes, Confirms, Drops, Publications, Queries, Ends int }

// Network is a number of agents, and the frames in flight between them.
type Network struct {
	Traffic Traffic
	tables  []*table.Table[face]
	busy    []*end // those that something is on its way to
	deliver func(Client, wire.Frame)
}

// NewNetwork returns agents with no links, which call deliver with each frame for a client.
func NewNetwork(agents int, limits table.Limits, deliver func(Client, wire.Frame)) *Network {
	n := &Network{deliver: deliver}
	for range agents {
		n.tables = append(n.tables, table.New[face](limits))
	}
	return n
}

// Connect makes a link, which is up at a at once, and at b when the news arrives.
func (n *Network) Connect(a, b int) *Link {
	l := new(Link)
	near, far := &l.ends[0], &l.ends[1]
	near.agent, near.other, far.agent, far.other = a, far, b, near
	n.post(far, arrival{up: true})
	n.join(near)
	return l
}

// Cut ends a link at the agent that made it. The other still gets what was sent
// before, and then the news.
func (n *Network) Cut(l *Link) {
	n.post(&l.ends[1], arrival{down: true})
	n.leave(&l.ends[0])
}

// Open starts a client's session.
func (n *Network) Open(c Client) {
	n.tables[c.Agent].Join(face{client: c}, table.Client)
	n.flush(c.Agent)
}

// Close ends a client's session.
func (n *Network) Close(c Client) {
	n.tables[c.Agent].Leave(face{client: c})
	n.flush(c.Agent)
}

// Send hands a client's frame to its agent.
func (n *Network) Send(c Client, frame wire.Frame) error {
	defer n.flush(c.Agent)
	return n.tables[c.Agent].Receive(face{client: c}, frame)
}

// Tick lets a tick pass at every agent.
func (n *Network) Tick() {
	for agent, t := range n.tables {
		t.Tick()
		n.flush(agent)
	}
}

// Loads returns what the two ends of a link keep for each other.
func (n *Network) Loads(l *Link) (loads [2]table.Load) {
	for i := range l.ends {
		loads[i] = n.tables[l.ends[i].agent].Load(face{end: &l.ends[i]})
	}
	return loads
}

// Busy is the number of ways in which the network can [Network.Step].
func (n *Network) Busy() int { return len(n.busy) }

// Step lets one thing arrive, on the busy link of that number. It fails if an agent
// refuses its neighbour's frame.
func (n *Network) Step(way int) error {
	e := n.busy[way]
	a := e.arriving[0]
	if e.arriving = e.arriving[1:]; len(e.arriving) == 0 {
		e.arriving = nil
		n.busy = slices.Delete(n.busy, way, way+1)
	}
	switch {
	case a.up:
		n.join(e)
	case a.down:
		n.leave(e)
	case e.up:
		if err := n.tables[e.agent].Receive(face{end: e}, a.frame); err != nil {
			return fmt.Errorf("agent %d refuses a frame from agent %d: %w", e.agent, e.other.agent, err)
		}
		n.flush(e.agent)
	}
	return nil
}

// Settle steps until nothing is in flight.
func (n *Network) Settle() error {
	for n.Busy() > 0 {
		if err := n.Step(n.Busy() - 1); err != nil {
			return err
		}
	}
	return nil
}

func (n *Network) join(e *end) {
	e.up = true
	n.tables[e.agent].Join(face{end: e}, table.Neighbour)
	n.flush(e.agent)
}

func (n *Network) leave(e *end) {
	e.up = false
	n.tables[e.agent].Leave(face{end: e})
	n.flush(e.agent)
}

func (n *Network) flush(agent int) {
	for _, out := range n.tables[agent].Flush() {
		if out.To.end == nil {
			n.deliver(out.To.client, out.Frame)
			continue
		}
		n.Traffic.count(out.Frame)
		n.post(out.To.end.other, arrival{frame: out.Frame})
	}
}

func (n *Network) post(to *end, a arrival) {
	if len(to.arriving) == 0 {
		n.busy = append(n.busy, to)
	}
	to.arriving = append(to.arriving, a)
}

func (t *Traffic) count(f wire.Frame) {
	switch {
	case f.Route != nil:
		t.Routes++
	case f.Confirm != 0:
		t.Confirms++
	case f.Drop != 0:
		t.Drops++
	case f.Publication != nil:
		t.Publications++
	case f.Query != nil:
		t.Queries++
	default:
		t.Ends++
	}
}
