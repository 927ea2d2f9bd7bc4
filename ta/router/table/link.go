package table

import (
	"maps"
	"slices"

	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// link is what one neighbour has been told of one plane. Each interest that another
// face holds is in the shade of a cover or else, for want of room, spilled; and while
// any is spilled, the neighbour is asked for everything.
type link[F comparable] struct {
	plane   *plane[F]
	to      *face[F]
	covers  filter.Index[*cover[F]]
	weight  int // of the routes that the neighbour holds
	shaded  map[*interest[F]]*shade[F]
	spilled set[*interest[F]]
	all     *cover[F] // the route for everything, or nil
}

// cover is a route that was given to a neighbour.
type cover[F comparable] struct {
	interest  *interest[F]
	number    wire.RouteNumber
	shade     *shade[F]
	confirmed bool
	waiting   set[*hold[F]] // for it to be confirmed
}

// shade is the interests that one cover stands for, its own among them. It is apart
// from the cover so that it can pass to a wider one whole.
type shade[F comparable] struct {
	cover   *cover[F]
	members set[*interest[F]]
}

func newLink[F comparable](p *plane[F], to *face[F]) *link[F] {
	return &link[F]{plane: p, to: to, shaded: map[*interest[F]]*shade[F]{}, spilled: set[*interest[F]]{}}
}

// needs reports whether any face but the neighbour itself holds an interest.
func (l *link[F]) needs(i *interest[F]) bool {
	return len(i.holders) > 1 || len(i.holders) == 1 && i.holders[l.to] == 0
}

// carrier returns the route that stands for an interest that the link needs.
func (l *link[F]) carrier(i *interest[F]) *cover[F] {
	if s := l.shaded[i]; s != nil {
		return s.cover
	}
	return l.all
}

// take sees to an interest that has gained a holder.
func (l *link[F]) take(i *interest[F]) {
	if i != l.plane.everything && l.needs(i) && l.shaded[i] == nil && !l.spilled.has(i) {
		l.place([]*interest[F]{i})
	}
	l.widen()
}

// place finds covers for interests, among each other too, and sends those that have none.
func (l *link[F]) place(interests []*interest[F]) {
	var bare []*cover[F]
	for _, i := range interests {
		c := l.above(i)
		if c == nil {
			c = &cover[F]{interest: i}
			c.shade = &shade[F]{cover: c, members: set[*interest[F]]{}}
			l.covers.Add(c, *i.filter)
			bare = append(bare, c)
		}
		c.shade.members.add(i)
		l.shaded[i] = c.shade
	}
	// Any but the last may have a cover in one that came after it.
	var widest []*cover[F]
	for n, c := range bare {
		if n < len(bare)-1 {
			if wider := l.above(c.interest); wider != nil {
				l.covers.Remove(c)
				l.merge(c.shade, wider)
				continue
			}
		}
		widest = append(widest, c)
	}
	for _, c := range widest {
		if l.fits(c.interest) {
			l.give(c)
		} else {
			l.spill(c)
		}
	}
}

// above returns a cover of an interest other than itself, or nil.
func (l *link[F]) above(i *interest[F]) *cover[F] {
	wider := l.covers.Covering
	if l.plane.offers {
		wider = l.covers.Serving
	}
	for c := range wider(*i.filter) {
		if c.interest != i {
			return c
		}
	}
	return nil
}

// merge hands a shade to a wider cover. The smaller of the two shades is the one that
// moves, so a chain of covers that go one by one does not move the same members each time.
func (l *link[F]) merge(s *shade[F], wider *cover[F]) {
	small, large := s, wider.shade
	if len(small.members) > len(large.members) {
		small, large = large, small
	}
	for i := range small.members {
		large.members.add(i)
		l.shaded[i] = large
	}
	large.cover, wider.shade = wider, large
}

// retire forgets those of interests that the link no longer needs, and returns the
// routes that it took back. What these covered is sent first, so nothing is ever
// without a route.
func (l *link[F]) retire(interests []*interest[F]) (gone []*cover[F]) {
	for _, i := range interests {
		if l.needs(i) {
			continue
		}
		delete(l.spilled, i)
		if s := l.shaded[i]; s != nil {
			delete(l.shaded, i)
			delete(s.members, i)
			if s.cover.interest == i {
				l.covers.Remove(s.cover)
				gone = append(gone, s.cover)
			}
		}
	}
	l.place(l.uncover(gone))
	l.widen()
	for _, c := range gone {
		l.takeBack(c)
	}
	l.refill()
	if c := l.all; c != nil && !l.needsAll() {
		l.all = nil
		l.takeBack(c)
		gone = append(gone, c)
	}
	return gone
}

// uncover hands the shades of covers that are gone to wider ones, and returns the
// members of those for which there is none.
func (l *link[F]) uncover(gone []*cover[F]) (bare []*interest[F]) {
	for _, c := range gone {
		if len(c.shade.members) == 0 {
			continue
		}
		if wider := l.above(c.interest); wider != nil {
			l.merge(c.shade, wider)
		} else {
			bare = slices.AppendSeq(bare, maps.Keys(c.shade.members))
		}
	}
	return bare
}

func (l *link[F]) fits(i *interest[F]) bool {
	return l.weight+i.weight <= l.plane.table.limits.LinkFilters
}

// spill gives up a cover for which there is no room.
func (l *link[F]) spill(c *cover[F]) {
	l.covers.Remove(c)
	for i := range c.shade.members {
		delete(l.shaded, i)
		l.spilled.add(i)
	}
}

// refill places what was spilled, while there is room.
func (l *link[F]) refill() {
	for i := range l.spilled {
		if !l.fits(i) {
			return
		}
		delete(l.spilled, i)
		l.place([]*interest[F]{i})
	}
}

func (l *link[F]) needsAll() bool { return len(l.spilled) > 0 || l.needs(l.plane.everything) }

// widen asks for everything, if that is needed and not yet done.
func (l *link[F]) widen() {
	if l.all == nil && l.needsAll() {
		l.all = &cover[F]{interest: l.plane.everything}
		l.give(l.all)
	}
}

func (l *link[F]) give(c *cover[F]) {
	l.to.last++
	c.number = l.to.last
	l.to.sent[c.number] = c
	l.weight += c.interest.weight
	l.plane.table.send(l.to, wire.Frame{Route: &wire.Route{Number: c.number, Offer: l.plane.offers, Filter: c.interest.filter}})
}

func (l *link[F]) takeBack(c *cover[F]) {
	delete(l.to.sent, c.number)
	l.weight -= c.interest.weight
	l.plane.table.send(l.to, wire.Frame{Drop: c.number})
}
