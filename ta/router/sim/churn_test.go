package sim

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/router/table"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

func TestRoutingDeliversWhatACentralMatcherWouldOnce(t *testing.T) {
	t.Parallel()
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { churn(t, seed) })
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		check.Equal(t, fmt.Sprint("the runs of seed ", seed, " are alike"), slices.Equal(churn(t, seed), churn(t, seed)), true)
	}
}

func FuzzChurn(f *testing.F) {
	f.Add(uint64(1 << 40))
	f.Fuzz(func(t *testing.T, seed uint64) { churn(t, seed) })
}

// churn changes filters, clients and links while frames are in flight. One run in
// three has links with room for hardly any filters. It returns the traffic after each step.
func churn(t *testing.T, seed uint64) []Traffic {
	limits := table.Standard
	if seed%3 == 0 {
		limits.LinkFilters, limits.BlindQueries = int(seed/3%4), 1<<20
	}
	c := newChurner(t, seed, limits)
	for round := range 12 {
		for range 40 {
			c.change(round%3 == 0)
			for range c.random.IntN(8) {
				c.step()
			}
		}
		c.settle()
		for range 6 {
			c.probe(limits == table.Standard)
		}
		if round%2 == 0 {
			c.renew()
		}
	}
	for len(c.clients) > 0 {
		c.close(c.clients[0])
	}
	c.settle()
	for _, l := range c.links {
		check.Equal(t, "what is kept once all clients have gone", c.network.Loads(l), [2]table.Load{})
	}
	return c.history
}

// churner does random things to a network, and tells a central matcher of each.
type churner struct {
	central
	random  *rand.Rand
	network *Network
	links   map[int]*Link // to each agent's parent
	clients []Client
	key     keys.Recipient
	serial  int
	history []Traffic
}

func newChurner(t *testing.T, seed uint64, limits table.Limits) *churner {
	c := &churner{random: rand.New(rand.NewPCG(seed, 0)), links: map[int]*Link{}, key: keys.NewSecret().Opener().Recipient()}
	c.central = central{
		t:        t,
		parent:   slices.Repeat([]int{-1}, 2+c.random.IntN(12)),
		sessions: map[Client]*session{},
		flights:  map[wire.FlightID]*flight{},
		standing: map[wire.FlightID]*flight{},
	}
	c.network = NewNetwork(len(c.parent), limits, c.deliver)
	for agent := range c.parent {
		c.move(agent)
		c.open()
	}
	return c
}

func (c *churner) next() int {
	c.serial++
	return c.serial
}

func pick[T any](random *rand.Rand, values []T) T { return values[random.IntN(len(values))] }

func (c *churner) change(links bool) {
	client := pick(c.random, c.clients)
	switch n := c.random.IntN(20); {
	case n < 7:
		c.route(client)
	case n < 11:
		c.drop(client)
	case n < 15:
		c.fly(client, false)
	case n < 16:
		c.fly(client, true)
	case n < 17:
		c.end(client)
	case n < 18:
		c.close(client)
		c.open()
	case links:
		c.move(c.random.IntN(len(c.parent)))
	}
}

// move gives an agent another parent, or none if that would close a loop.
func (c *churner) move(agent int) {
	c.moving = true
	if l := c.links[agent]; l != nil {
		c.parent[agent] = -1
		delete(c.links, agent)
		c.network.Cut(l)
	}
	if parent := c.random.IntN(len(c.parent)); c.root(parent) != agent {
		c.parent[agent] = parent
		c.links[agent] = c.network.Connect(agent, parent)
	}
}

func (c *churner) open() {
	client := Client{Agent: c.random.IntN(len(c.parent)), Number: c.next()}
	c.clients = append(c.clients, client)
	c.sessions[client] = &session{map[wire.RouteNumber]wire.Route{}, map[wire.RouteNumber]bool{}, map[wire.FlightID]bool{}}
	c.network.Open(client)
}

func (c *churner) close(client Client) {
	c.clients = slices.DeleteFunc(c.clients, func(other Client) bool { return other == client })
	delete(c.sessions, client)
	maps.DeleteFunc(c.standing, func(_ wire.FlightID, f *flight) bool { return f.from == client })
	c.network.Close(client)
}

func (c *churner) route(client Client) {
	route := wire.Route{Number: wire.RouteNumber(c.next()), Filter: new(randomFilter(c.random))}
	route.Offer = c.random.IntN(2) == 0 && route.Filter.CheckOffer() == nil
	c.sessions[client].routes[route.Number] = route
	check.OK(c.t, c.network.Send(client, wire.Frame{Route: &route}))
}

func (c *churner) drop(client Client) {
	if routes := c.sessions[client].routes; len(routes) > 0 {
		number := pick(c.random, slices.Sorted(maps.Keys(routes)))
		delete(routes, number)
		check.OK(c.t, c.network.Send(client, wire.Frame{Drop: number}))
	}
}

// fly sends a publication or a query. One that does not stand may be sent twice, as after a lost reply.
func (c *churner) fly(client Client, standing bool) *flight {
	id := Flight(uint64(c.next()))
	frame := wire.Frame{Publication: &wire.Publication{ID: id, Attrs: randomAttrs(c.random)}}
	if standing || c.random.IntN(2) == 0 {
		frame = wire.Frame{Query: &wire.Query{ID: id, Filter: randomFilter(c.random), Key: c.key, Standing: standing}}
	}
	f := c.launch(id, client, frame)
	check.OK(c.t, c.network.Send(client, frame))
	if !standing && c.random.IntN(4) == 0 {
		check.OK(c.t, c.network.Send(client, frame))
	}
	return f
}

// end takes back all of a client's standing queries.
func (c *churner) end(client Client) {
	for _, f := range c.standingInOrder() {
		if id := f.frame.Query.ID; f.from == client {
			delete(c.standing, id)
			check.OK(c.t, c.network.Send(client, wire.Frame{End: &id}))
		}
	}
}

func (c *churner) standingInOrder() []*flight {
	return slices.SortedFunc(maps.Values(c.standing), func(f, g *flight) int { return bytes.Compare(f.frame.Query.ID[:], g.frame.Query.ID[:]) })
}

func (c *churner) step() {
	if busy := c.network.Busy(); busy > 0 {
		check.OK(c.t, c.network.Step(c.random.IntN(busy)))
		c.history = append(c.history, c.network.Traffic)
	}
}

func (c *churner) settle() {
	for steps := 0; c.network.Busy() > 0; steps++ {
		if steps == 1_000_000 {
			c.t.Fatal("the frames never stop")
		}
		c.step()
	}
	c.settled()
}

// probe sends one thing through a settled network. If links have room for all filters, it
// must cross only those that lead to its audience, so what nobody wants stays at its agent.
func (c *churner) probe(roomy bool) {
	c.network.Traffic = Traffic{}
	f := c.fly(pick(c.random, c.clients), false)
	c.settle()
	c.wantExactly(f)
	if crossed := c.network.Traffic.Publications + c.network.Traffic.Queries; roomy && crossed != c.span(f) {
		c.t.Fatalf("%s crossed %d links, and needs %d", describe(f.frame), crossed, c.span(f))
	}
}

// renew asks every standing query again, which exactly its audience must hear.
func (c *churner) renew() {
	c.renewing = true
	// What a change of links has left waiting for a tick goes at least one link further each time.
	for range len(c.parent) + 1 {
		c.network.Tick()
		c.settle()
	}
	for _, f := range c.standingInOrder() {
		clear(f.heard)
		check.OK(c.t, c.network.Send(f.from, f.frame))
	}
	c.settle()
	c.renewing = false
	for _, f := range c.standing {
		c.wantExactly(f)
	}
}

// randomFilter draws from few enough filters that many cover each other.
func randomFilter(random *rand.Rand) filter.Filter {
	test := func() string {
		name, n := pick(random, []string{"a", "a", "b"}), random.IntN(6)
		return pick(random, []string{
			fmt.Sprintf("%s = %d", name, n),
			fmt.Sprintf("%s < %d", name, n),
			fmt.Sprintf("%s >= %d", name, n),
			fmt.Sprintf("%s in (%d, %d)", name, n, random.IntN(6)),
			fmt.Sprintf("not %s = %d", name, n),
			name + " any",
			fmt.Sprintf("s %s %q", pick(random, []string{"=", "prefix"}), pick(random, words)),
		})
	}
	text := test()
	for range random.IntN(3) {
		text += pick(random, []string{" and ", " and ", " or "}) + test()
	}
	return check.Sure(filter.Parse(text))
}

var words = []string{"x", "xy", "xyz", "y"}

func randomAttrs(random *rand.Rand) filter.Attrs {
	attrs := filter.Attrs{"a": filter.Int(random.Int64N(6)), "b": filter.Int(random.Int64N(6)), "s": filter.String(pick(random, words))}
	delete(attrs, pick(random, []string{"a", "b", "s", ""}))
	return attrs
}
