package table

import "example.org/ums/tism/filter"

// Limits bound what one face may have a table keep. Subscriptions and offers are
// counted apart, and a filter counts once for each 256 bytes of its text, or part.
type Limits struct {
	ClientFilters int
	// LinkFilters holds in both directions, so neighbours must agree on it. Rather
	// than pass it, a table asks its neighbour for everything, and sorts that itself.
	LinkFilters    int
	ClientStanding int
	// LinkStanding is how many of a neighbour's standing queries are kept. Further
	// ones are passed on, and so meet later offers only when they are renewed.
	LinkStanding int
	// BlindQueries is how many queries that reach none of its offers are sent in a tick
	// to a neighbour that asks for everything, if its offers fill its link. With
	// fewer offers it has less need to ask, and gets fewer in proportion.
	BlindQueries int
}

// Standard are the limits of the protocol.
var Standard = Limits{ClientFilters: 1024, LinkFilters: 50_000, ClientStanding: 16, LinkStanding: 4096, BlindQueries: 50}

// Weigh returns what a filter counts for. Everything, which is nil, is free.
func Weigh(f *filter.Filter) int {
	if f == nil {
		return 0
	}
	return 1 + (len(f.String())-1)/256
}

// Load is what a table keeps for one face.
type Load struct {
	// Subscriptions, Offers and Standing count what the face gave, as [Limits] do.
	Subscriptions, Offers, Standing int
	// Passed is the number of routes that a neighbour was given.
	Passed int
	// Spilled is the number of uncovered filters for which its link has no room.
	Spilled int
	// Greedy says that it asks for every publication or every query.
	Greedy bool
}

// Load returns what is kept for a face.
func (t *Table[F]) Load(name F) Load {
	f := t.faces[name]
	if f == nil {
		return Load{}
	}
	load := Load{Subscriptions: f.subscribed, Offers: f.offered, Standing: f.claims.size(), Passed: len(f.sent)}
	for _, p := range t.planes() {
		load.Greedy = load.Greedy || p.everything.holders[f] > 0
		if at, ok := p.find(f.order); ok {
			load.Spilled += p.links[at].all.under().size()
		}
	}
	return load
}
