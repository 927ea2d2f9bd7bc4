package table

import (
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

// maxTries bounds the search for one filter's cover. An index cannot tell apart
// filters that differ only in ranges or patterns, and trying each against all would be
// quadratic. A cover that is missed costs one needless route.
const maxTries = 512

// link is what one neighbour has been told of one plane. It has a node for each
// interest that another face holds.
type link[F comparable] struct {
	plane  *plane[F]
	to     *face[F]
	nodes  map[*interest[F]]*node[F]
	weight int // of the routes that the neighbour holds
	// all is the route for everything. It is given while another face holds it, or
	// while it shades nodes that have spilled for want of room.
	all *node[F]
}

func newLink[F comparable](p *plane[F], to *face[F]) *link[F] {
	all := &node[F]{interest: p.everything}
	return &link[F]{plane: p, to: to, nodes: map[*interest[F]]*node[F]{p.everything: all}, all: all}
}

// needs reports whether any face but the neighbour itself holds an interest.
func (l *link[F]) needs(i *interest[F]) bool {
	return len(i.holders) > 1 || len(i.holders) == 1 && i.holders[l.to] == 0
}

// take sees to interests that have gained holders.
func (l *link[F]) take(interests ...*interest[F]) {
	var fresh []*node[F]
	for _, i := range interests {
		if l.needs(i) && l.nodes[i] == nil {
			l.nodes[i] = &node[F]{interest: i}
			fresh = append(fresh, l.nodes[i])
		}
	}
	l.place(fresh...)
}

// place finds covers for nodes, among each other too, and sends those that have none.
func (l *link[F]) place(nodes ...*node[F]) {
	// Filters that nest, if taken in their own order, would all hide under the widest,
	// and all be placed again as each one goes. Shuffled, they make a balanced tree.
	l.plane.table.dice.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	var bare []*node[F]
	for _, n := range nodes {
		if wider := l.above(n); wider != nil {
			l.hide(n, wider)
		} else {
			l.plane.crown(n)
			bare = append(bare, n)
		}
	}
	// Any but the last may have a cover in one that came after it.
	for _, n := range bare[:max(0, len(bare)-1)] {
		if wider := l.above(n); wider != nil {
			l.hide(n, wider)
		}
	}
	for _, n := range bare {
		if n.root && l.fits(n) {
			l.give(n)
		} else if n.root {
			l.hide(n, l.all)
		}
	}
	if l.all.number == 0 && l.needsAll() {
		l.give(l.all)
	}
}

// above returns another root that covers n, or nil.
func (l *link[F]) above(n *node[F]) *node[F] {
	if f := *n.interest.filter; !f.Overlaps(f) {
		return nil // It matches nothing, so an index would offer every root, in no set order.
	}
	covers, tries := filter.Filter.Covers, 0
	if l.plane.offers {
		covers = filter.Filter.Serves
	}
	for i := range l.plane.roots.Candidates(*n.interest.filter) {
		if root := l.nodes[i]; root != nil && root.root && root != n && covers(*i.filter, *n.interest.filter) {
			return root
		}
		if tries++; tries == maxTries {
			break
		}
	}
	return nil
}

func (l *link[F]) hide(n, wider *node[F]) {
	l.plane.depose(n)
	wider.adopt(n)
	if wider.confirmed {
		l.plane.table.settle(n)
	}
}

// retire forgets those of interests that the link no longer needs. What their routes
// covered is sent first, so nothing is ever without a route.
func (l *link[F]) retire(interests ...*interest[F]) {
	var gone []*node[F]
	for _, i := range interests {
		n := l.nodes[i]
		if n == nil || n == l.all || l.needs(i) {
			continue
		}
		delete(l.nodes, i)
		if n.root {
			l.plane.depose(n)
			gone = append(gone, n)
		} else {
			wider := n.in.owner
			n.detach()
			wider.inherit(n)
		}
	}
	l.place(l.uncover(gone)...)
	for _, n := range gone {
		l.takeBack(n)
	}
	l.refill()
}

// uncover hands the shades of roots that are gone to wider ones, and returns the
// members of those for which there is none.
func (l *link[F]) uncover(gone []*node[F]) (bare []*node[F]) {
	for _, n := range gone {
		if n.under().size() == 0 {
			continue
		}
		if wider := l.above(n); wider != nil {
			if wider.confirmed {
				l.plane.table.settle(n)
			}
			wider.inherit(n)
			continue
		}
		for child := range n.under().all() {
			child.detach()
			bare = append(bare, child)
		}
	}
	return bare
}

// refill places what has spilled while there is room, and stops asking for
// everything once it can.
func (l *link[F]) refill() {
	for n := range l.all.under().all() {
		if !l.fits(n) {
			break
		}
		n.detach()
		l.place(n)
	}
	if l.all.number != 0 && !l.needsAll() {
		l.takeBack(l.all)
	}
}

func (l *link[F]) fits(n *node[F]) bool {
	return l.weight+n.interest.weight <= l.plane.table.limits.LinkFilters
}

func (l *link[F]) needsAll() bool { return l.all.under().size() > 0 || l.needs(l.all.interest) }

func (l *link[F]) give(n *node[F]) {
	l.to.last++
	n.number = l.to.last
	l.to.sent[n.number] = n
	l.weight += n.interest.weight
	l.plane.table.send(l.to, wire.Frame{Route: &wire.Route{Number: n.number, Offer: l.plane.offers, Filter: n.interest.filter}})
}

func (l *link[F]) takeBack(n *node[F]) {
	l.plane.table.send(l.to, wire.Frame{Drop: n.number})
	delete(l.to.sent, n.number)
	l.weight -= n.interest.weight
	n.number, n.confirmed = 0, false
}
