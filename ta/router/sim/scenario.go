package sim

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"example.org/ums/keys"
	"example.org/ums/ta/router/table"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// Scenario is a tree with bookshops on it, and a Gnutella network with the same
// shops. Both are asked the same queries from the same places.
type Scenario struct {
	Seed          uint64
	Agents, Shops int
}

// samples is how many queries are asked for what nobody has, by title, and by price alone.
const samples = 20

// world is a scenario that is running.
type world struct {
	random  *rand.Rand
	shape   shape
	network *Network
	mesh    mesh
	shops   []shop
	key     keys.Recipient

	asked uint64
	heard map[Client]int // the copies of the present query that each client got
}

// Run offers every catalogue, and then asks once for each author in stock, and for
// some other things. It fails unless each shop with an answer hears the query once.
func (s Scenario) Run() (*Result, error) {
	random := rand.New(rand.NewPCG(s.Seed, 0))
	w := &world{
		random: random,
		shape:  newShape(random, s.Agents),
		mesh:   newMesh(random, s.Agents),
		shops:  newShops(random, s.Agents, s.Shops),
		key:    keys.NewSecret().Opener().Recipient(),
		heard:  map[Client]int{},
	}
	w.network = NewNetwork(s.Agents, table.Standard, func(c Client, frame wire.Frame) {
		if frame.Query != nil {
			w.heard[c]++
		}
	})
	for agent := 1; agent < s.Agents; agent++ {
		w.network.Connect(agent, w.shape.parent[agent])
	}
	result := new(Result)
	if err := w.offer(result); err != nil {
		return nil, err
	}
	if err := w.askAll(result); err != nil {
		return nil, err
	}
	return result, w.withdraw(result)
}

func (w *world) offer(result *Result) error {
	for _, s := range w.shops {
		w.network.Open(s.client)
		for n, offer := range s.offers() {
			result.Offers++
			if err := w.send(s.client, wire.Frame{Route: &wire.Route{Number: wire.RouteNumber(n + 1), Offer: true, Filter: &offer}}); err != nil {
				return err
			}
		}
	}
	result.Offering = w.network.Traffic.upkeep()
	return nil
}

func (w *world) withdraw(result *Result) error {
	for _, s := range w.shops {
		w.network.Close(s.client)
		if err := w.network.Settle(); err != nil {
			return err
		}
	}
	result.Withdrawing = w.network.Traffic.upkeep() - result.Offering
	return nil
}

func (t Traffic) upkeep() int { return t.Routes + t.Confirms + t.Drops }

func (w *world) askAll(result *Result) error {
	names := stockedAuthors(w.shops)
	for n := range samples {
		names = append(names, authorName(authors+n).Literal())
	}
	for _, name := range names {
		cost, err := w.ask("author = " + name + " and price < 400")
		if err != nil {
			return err
		}
		result.byAuthor(cost.Answering).add(cost)
	}
	for range samples {
		book := w.shops[w.random.IntN(len(w.shops))].books[w.random.IntN(booksInAShop)]
		cost, err := w.ask("title = " + book["title"].Literal())
		if err != nil {
			return err
		}
		result.ByTitle.add(cost)
		if cost, err = w.ask("price < 900"); err != nil {
			return err
		}
		result.Unselective.add(cost)
	}
	return nil
}

// ask returns what one query costs, from anywhere.
func (w *world) ask(text string) (Cost, error) {
	query, err := filter.Parse(text)
	if err != nil {
		return Cost{}, err
	}
	asker, before := Client{Agent: w.random.IntN(len(w.mesh))}, w.network.Traffic.Queries
	clear(w.heard)
	w.asked++
	w.network.Open(asker)
	defer w.network.Close(asker)
	if err := w.send(asker, wire.Frame{Query: &wire.Query{ID: Flight(w.asked), Filter: query, Key: w.key}}); err != nil {
		return Cost{}, err
	}
	cost := Cost{Queries: 1, Out: 1 + w.network.Traffic.Queries - before + len(w.heard)}
	var answering []int
	for _, s := range w.shops {
		if !s.has(query) {
			continue
		}
		if w.heard[s.client] != 1 {
			return Cost{}, fmt.Errorf("the shop at agent %d heard %s %d times", s.client.Agent, query, w.heard[s.client])
		}
		answering = append(answering, s.client.Agent)
		cost.Back += 1 + w.shape.distance(s.client.Agent, asker.Agent) + 1
	}
	cost.Answering, cost.Flood = len(answering), w.mesh.flood(asker.Agent, answering)
	return cost, nil
}

func (w *world) send(c Client, frame wire.Frame) error {
	if err := w.network.Send(c, frame); err != nil {
		return err
	}
	return w.network.Settle()
}

// Flight returns an ID that no other number gives.
func Flight(number uint64) (id wire.FlightID) {
	binary.BigEndian.PutUint64(id[:], number)
	return id
}
