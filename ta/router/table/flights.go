package table

import "example.org/ums/ta/wire"

// publish sends a publication to each face with a subscription that it matches.
func (t *Table[F]) publish(from *face[F], p *wire.Publication) {
	if !t.seen.first(sighting{id: p.ID}) {
		return
	}
	for f := range t.subscriptions.audience(t.subscriptions.index.Matching(p.Attrs), from) {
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
	for f := range t.reached(from, q) {
		t.send(f, wire.Frame{Query: q})
	}
}

func (t *Table[F]) reached(from *face[F], q *wire.Query) set[*face[F]] {
	return t.offers.audience(t.offers.index.ReachedBy(q.Filter), from)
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
type memory struct{ young, old set[sighting] }

// first notes a sighting, and reports whether it is new.
func (m *memory) first(s sighting) bool {
	if m.young.has(s) || m.old.has(s) {
		return false
	}
	if m.young == nil || len(m.young) == remembered {
		m.young, m.old = set[sighting]{}, m.young
	}
	m.young.add(s)
	return true
}
