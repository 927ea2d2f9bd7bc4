package table

import (
	"cmp"
	"maps"
	"slices"

	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// plane holds the routes of one kind: all subscriptions, or all offers.
type plane[F comparable] struct {
	table      *Table[F]
	offers     bool
	interests  map[filter.Key]*interest[F]
	index      filter.Index[*interest[F]]
	everything *interest[F]               // in no index, nor among the interests
	roots      filter.Index[*interest[F]] // those that are roots on some link; one for all links, since an index is large
	links      []*link[F]                 // in their faces' order
}

// interest is one filter, however many routes have it.
type interest[F comparable] struct {
	filter  *filter.Filter
	key     filter.Key
	weight  int
	rooted  int              // on how many links it is a root
	holders map[*face[F]]int // how many routes each has
}

func byKey[F comparable](a, b *interest[F]) int { return cmp.Compare(a.key, b.key) }

// hold is one route that a face gave.
type hold[F comparable] struct {
	face     *face[F]
	number   wire.RouteNumber
	plane    *plane[F]
	interest *interest[F]
	wait[F]
}

func newPlane[F comparable](t *Table[F], offers bool) *plane[F] {
	return &plane[F]{
		table:      t,
		offers:     offers,
		interests:  map[filter.Key]*interest[F]{},
		everything: &interest[F]{holders: map[*face[F]]int{}},
	}
}

func (t *Table[F]) planes() []*plane[F] { return []*plane[F]{t.subscriptions, t.offers} }

// add takes a route from a face, and passes it on where nothing covers it.
func (t *Table[F]) add(f *face[F], route wire.Route) error {
	p := t.subscriptions
	if route.Offer {
		p = t.offers
	}
	if err := p.admit(f, route); err != nil {
		return err
	}
	h := &hold[F]{face: f, number: route.Number, plane: p, interest: p.intern(route.Filter)}
	f.holds[h.number] = h
	h.interest.holders[f]++
	*p.account(f) += h.interest.weight
	for _, l := range p.links {
		l.take(h.interest)
	}
	if route.Offer {
		t.introduce(f, route.Filter)
	}
	t.await(h)
	return nil
}

// admit says why a face may not have a route.
func (p *plane[F]) admit(f *face[F], route wire.Route) error {
	limit := p.table.limits.ClientFilters
	if f.role == Neighbour {
		limit = p.table.limits.LinkFilters
	}
	switch {
	case f.holds[route.Number] != nil:
		return wire.Exists.Errorf("there is a route %d already", route.Number)
	case route.Filter == nil && (f.role == Client || p.everything.holders[f] > 0):
		return wire.Invalid.Errorf("a route has no filter")
	case *p.account(f)+Weigh(route.Filter) > limit:
		return wire.TooLarge.Errorf("more than %d filters at once, a long one counting as several; drop some, or use fewer and wider ones", limit)
	case route.Filter != nil && p.offers:
		return wire.Invalid.Wrap(route.Filter.CheckOffer())
	}
	return nil
}

// account returns the weight of a face's holds in this plane.
func (p *plane[F]) account(f *face[F]) *int {
	if p.offers {
		return &f.offered
	}
	return &f.subscribed
}

func (p *plane[F]) intern(f *filter.Filter) *interest[F] {
	if f == nil {
		return p.everything
	}
	i := p.interests[f.Key()]
	if i == nil {
		i = &interest[F]{filter: new(*f), key: f.Key(), weight: Weigh(f), holders: map[*face[F]]int{}}
		p.interests[i.key] = i
		p.index.Add(i, *f)
	}
	return i
}

// drop takes back one route of a face, if it has it.
func (t *Table[F]) drop(f *face[F], number wire.RouteNumber) {
	if h := f.holds[number]; h != nil {
		t.unhold(h)
		h.plane.reconsider([]*interest[F]{h.interest})
	}
}

// release takes back all routes of a face at once, so that none is uncovered only
// to be dropped.
func (t *Table[F]) release(f *face[F]) {
	loosened := map[*plane[F]][]*interest[F]{}
	for _, number := range slices.Sorted(maps.Keys(f.holds)) {
		h := f.holds[number]
		t.unhold(h)
		loosened[h.plane] = append(loosened[h.plane], h.interest)
	}
	for _, p := range t.planes() {
		if len(loosened[p]) > 0 {
			p.reconsider(loosened[p])
		}
	}
}

// unhold forgets a hold. Its plane must then reconsider its interest.
func (t *Table[F]) unhold(h *hold[F]) {
	f, p, i := h.face, h.plane, h.interest
	delete(f.holds, h.number)
	t.stopWaiting(h)
	*p.account(f) -= i.weight
	if i.holders[f]--; i.holders[f] == 0 {
		delete(i.holders, f)
	}
	if len(i.holders) == 0 && i != p.everything {
		delete(p.interests, i.key)
		p.index.Remove(i)
	}
}

// reconsider takes interests that have lost holders off the links that no longer need them.
func (p *plane[F]) reconsider(interests []*interest[F]) {
	for _, l := range p.links {
		l.retire(interests...)
	}
}

// connect tells a new neighbour of all that is wanted here.
func (p *plane[F]) connect(f *face[F]) {
	l := newLink(p, f)
	p.links = append(p.links, l)
	l.take(slices.SortedFunc(maps.Values(p.interests), byKey)...)
}

// disconnect forgets a face's link, if it has one. Nothing waits for it any longer.
func (p *plane[F]) disconnect(f *face[F]) {
	at, ok := p.find(f.order)
	if !ok {
		return
	}
	l := p.links[at]
	p.links = slices.Delete(p.links, at, at+1)
	for _, i := range slices.SortedFunc(maps.Keys(l.nodes), byKey) {
		n := l.nodes[i]
		p.depose(n)
		p.table.settle(n)
	}
}

// find returns where the link to the face of that order is, or would be.
func (p *plane[F]) find(order uint64) (int, bool) {
	return slices.BinarySearchFunc(p.links, order, func(l *link[F], order uint64) int { return cmp.Compare(l.to.order, order) })
}
