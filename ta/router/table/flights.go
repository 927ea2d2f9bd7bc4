package table

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"example.org/ums/ta/wire"
)

// publish sends a publication to each face with a subscription that it matches.
func (t *Table[F]) publish(from *face[F], p *wire.Publication) {
	if !t.seen.first(sighting{id: p.ID}) {
		return
	}
	faces := holders(t.subscriptions.index.Matching(p.Attrs), from)
	faces.gather(t.subscriptions.everything, from)
	for _, f := range faces.inOrder() {
		t.send(f, wire.Frame{Publication: p})
	}
}

// ask sends a query to each face with an offer that it reaches.
func (t *Table[F]) ask(from *face[F], q *wire.Query) error {
	if q.Standing {
		return t.stand(from, q)
	}
	t.pass(from, q, sighting{id: q.ID, query: true})
	return nil
}

// pass sends on a query that is not kept, unless it has been seen.
func (t *Table[F]) pass(from *face[F], q *wire.Query, s sighting) {
	if !t.seen.first(s) {
		return
	}
	for _, f := range t.reached(from, q).inOrder() {
		t.send(f, wire.Frame{Query: q})
	}
}

func (t *Table[F]) reached(from *face[F], q *wire.Query) audience[F] {
	faces := holders(t.offers.index.ReachedBy(q.Filter), from)
	for f := range t.offers.everything.holders {
		if !faces[f] && f.hears(from) && t.sendsBlind(f) {
			faces[f] = true
		}
	}
	return faces
}

// sendsBlind reports whether a neighbour that asks for everything may have one more
// query that reaches none of its offers, and counts it.
func (t *Table[F]) sendsBlind(f *face[F]) bool {
	if f.blindAt != t.now {
		f.blind, f.blindAt = 0, t.now
	}
	f.blind++
	return f.blind <= t.limits.BlindQueries*(f.offered+1)/(t.limits.LinkFilters+1)
}

// audience is the faces that something goes to.
type audience[F comparable] map[*face[F]]bool

// holders returns the faces that hold any of interests, and may hear what came from a face.
func holders[F comparable](interests iter.Seq[*interest[F]], from *face[F]) audience[F] {
	faces := audience[F]{}
	for i := range interests {
		faces.gather(i, from)
	}
	return faces
}

func (a audience[F]) gather(i *interest[F], from *face[F]) {
	for f := range i.holders {
		if f.hears(from) {
			a[f] = true
		}
	}
}

func (a audience[F]) inOrder() []*face[F] {
	return slices.SortedFunc(maps.Keys(a), func(f, g *face[F]) int { return cmp.Compare(f.order, g.order) })
}

// remembered is the least number of the latest sightings that a [memory] holds.
const remembered = 1 << 16

// sighting is something that should pass only once.
type sighting struct {
	id    wire.FlightID
	query bool
	round tick // tells the renewals of a standing query apart
}

// memory stops what comes twice: sent again by a client, or by two ways while the
// tree changes shape.
type memory struct{ young, old map[sighting]bool }

// first notes a sighting, and reports whether it is new.
func (m *memory) first(s sighting) bool {
	if m.young[s] || m.old[s] {
		return false
	}
	if m.young == nil || len(m.young) == remembered {
		m.young, m.old = map[sighting]bool{}, m.young
	}
	m.young[s] = true
	return true
}
