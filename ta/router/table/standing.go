package table

import (
	"slices"

	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// standing is a query that is kept for later offers.
type standing[F comparable] struct {
	id wire.FlightID
	// claims has one for each face that asks it, and the first is in force. There are
	// more only while the tree changes: a new way may open before the old one's End comes.
	claims []claim[F]
	told   set[*face[F]]
	spread tick // when it was last sent on
	due    bool // a renewal waits for the next tick
}

type claim[F comparable] struct {
	from  *face[F]
	query *wire.Query
	until tick
}

func (s *standing[F]) claimOf(f *face[F]) int {
	return slices.IndexFunc(s.claims, func(c claim[F]) bool { return c.from == f })
}

// stand takes or renews a standing query. Renewals go on at most once a tick, so
// that none can race round a loop before the tree has opened it.
func (t *Table[F]) stand(from *face[F], q *wire.Query) error {
	c := claim[F]{from, q, t.now + tick(wire.StandingTerm/TickEvery)}
	s := t.standing[q.ID]
	switch {
	case from.claims.has(s):
		at := s.claimOf(from)
		s.claims[at] = c
		if at == 0 && s.spread == t.now {
			s.due = true
		} else if at == 0 {
			t.spread(s)
		}
	case from.role == Client && from.claims.size() >= t.limits.ClientStanding:
		return wire.TooLarge.Errorf("more than %d standing queries at once; end one first", t.limits.ClientStanding)
	case from.role == Neighbour && from.claims.size() >= t.limits.LinkStanding:
		t.pass(from, q, sighting{id: q.ID, query: true, round: 1 + t.now/tick(wire.StandingRenewal/2/TickEvery)})
	case s != nil:
		s.claims = append(s.claims, c)
		from.claims.add(s)
	default:
		s = &standing[F]{id: q.ID, claims: []claim[F]{c}}
		t.standing[q.ID] = s
		t.kept.add(s)
		from.claims.add(s)
		t.spread(s)
	}
	return nil
}

// spread sends the claim in force to every face that it reaches, and ends the query
// at the others that had it. With no claim, that is all of them.
func (t *Table[F]) spread(s *standing[F]) {
	s.spread, s.due = t.now, false
	var reached audience[F]
	if len(s.claims) > 0 {
		reached = t.reached(s.claims[0].from, s.claims[0].query)
		t.queries.Add(s, s.claims[0].query.Filter)
	} else {
		t.queries.Remove(s)
		delete(t.standing, s.id)
		t.kept.remove(s)
	}
	for f := range s.told.all() {
		if !reached[f] {
			s.told.remove(f)
			f.told.remove(s)
			t.send(f, wire.Frame{End: new(s.id)})
		}
	}
	for _, f := range reached.inOrder() {
		t.tell(f, s)
	}
}

func (t *Table[F]) tell(f *face[F], s *standing[F]) {
	s.told.add(f)
	f.told.add(s)
	t.send(f, wire.Frame{Query: s.claims[0].query})
}

// introduce sends a face the standing queries that reach its new offer.
func (t *Table[F]) introduce(f *face[F], offer *filter.Filter) {
	queries := t.kept.all()
	if offer != nil {
		queries = t.queries.Reaching(*offer)
	}
	for s := range queries {
		if f.hears(s.claims[0].from) && !s.told.has(f) && (offer != nil || t.sendsBlind(f)) {
			t.tell(f, s)
		}
	}
}

// end takes back a face's claim to a standing query, if it has one.
func (t *Table[F]) end(from *face[F], id wire.FlightID) {
	s := t.standing[id]
	if !from.claims.has(s) {
		return
	}
	at := s.claimOf(from)
	s.claims = slices.Delete(s.claims, at, at+1)
	from.claims.remove(s)
	if at == 0 {
		t.spread(s)
	}
}

// forsake forgets the standing queries that a face gave, and that it was given.
func (t *Table[F]) forsake(f *face[F]) {
	for s := range f.told.all() {
		s.told.remove(f)
	}
	for s := range f.claims.all() {
		t.end(f, s.id)
	}
}

// expire ends the claims that were not renewed, and sends on the renewals that waited.
func (t *Table[F]) expire() {
	for s := range t.kept.all() {
		// Backwards, so that no claim comes into force only to end.
		for at := len(s.claims) - 1; at >= 0; at-- {
			if c := s.claims[at]; c.until <= t.now {
				t.end(c.from, s.id)
			}
		}
		if s.due {
			t.spread(s)
		}
	}
}
