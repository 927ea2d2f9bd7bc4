// Package choice decides which replica to ask, by one of four models of peer
// selection: ready time, price, the user's priority, or chance.
//
// Keep a [Stats] for each peer, and call [Rule.Rank] for each request. Nothing
// here reads a clock or keeps state, and chance comes from the caller's
// generator, so an agent and a simulation decide alike.
package choice

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"example.org/ums/keys"
)

// Rule is a model with its settings. The zero value chooses by ready time.
type Rule struct {
	Model Model
	// Preset gives the weights under Priced.
	Preset Preset
	// Priority lists the preferred peers under Priority, the best first.
	Priority []keys.Domain
}

// Candidate is a peer that may have what is wanted.
type Candidate struct {
	Domain keys.Domain
	Stats  Stats
}

// Rank orders the candidates for a request of size bytes, the best first. Under
// every model those that are not available come last, as a last resort. Ties
// are broken by chance, so that equals share the load.
func (r Rule) Rank(candidates []Candidate, size int64, now time.Time, chance *rand.Rand) []keys.Domain {
	field := make([]entrant, len(candidates))
	for i, j := range chance.Perm(len(candidates)) {
		field[i] = entrant{domain: candidates[j].Domain, stats: candidates[j].Stats.At(now)}
	}
	switch r.Model {
	case ReadyTime, Priority:
		for i := range field {
			field[i].cost = float64(field[i].stats.Ready(size))
			field[i].place = r.place(field[i].domain)
		}
	case Priced:
		r.Preset.weights().price(field, size)
	case Random:
	}
	slices.SortStableFunc(field, func(a, b entrant) int {
		return cmp.Or(cmp.Compare(a.tier(), b.tier()), cmp.Compare(a.place, b.place), cmp.Compare(a.cost, b.cost))
	})
	ranked := make([]keys.Domain, len(field))
	for i, e := range field {
		ranked[i] = e.domain
	}
	return ranked
}

// place is a peer's position in the user's list. Those not listed follow it.
func (r Rule) place(domain keys.Domain) int {
	if i := slices.Index(r.Priority, domain); i >= 0 && r.Model == Priority {
		return i
	}
	return len(r.Priority)
}

// entrant is a candidate while it is being ranked.
type entrant struct {
	domain keys.Domain
	stats  Stats
	place  int
	cost   float64
}

func (e entrant) tier() int {
	if e.stats.Available() {
		return 0
	}
	return 1
}
