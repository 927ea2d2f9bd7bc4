package table

import "example.org/ums/ta/wire"

// node is one interest on one link. Nodes form trees, in which each covers those in
// its shade, and only the roots are given to the neighbour. So when a root goes, only
// the nodes right under it need new places, and what was learned of the rest is kept.
type node[F comparable] struct {
	interest *interest[F]
	number   wire.RouteNumber // zero unless the neighbour holds it
	root     bool
	in       *shade[F] // nil for a root, and while it is being placed
	shade    *shade[F] // nil until it covers something

	// confirmed says that everywhere behind the neighbour routes to it, and then so is
	// all under it. That stays true as covers change, since new ones come before old ones go.
	confirmed bool
	waiting   set[*hold[F]]
}

// shade is the nodes right under one. It is apart from its owner so that it can
// change hands whole.
type shade[F comparable] struct {
	owner   *node[F]
	members set[*node[F]]
}

func (n *node[F]) under() *set[*node[F]] {
	if n.shade == nil {
		return new(set[*node[F]])
	}
	return &n.shade.members
}

// adopt puts a node in n's shade.
func (n *node[F]) adopt(child *node[F]) {
	if n.shade == nil {
		n.shade = &shade[F]{owner: n}
	}
	n.shade.members.add(child)
	child.in = n.shade
}

// detach takes n out of the shade that it is in.
func (n *node[F]) detach() {
	n.in.members.remove(n)
	n.in = nil
}

// inherit takes over the shade of a node that is going. It is the smaller shade's
// members that move, so covers that go one by one do not move the same ones each time.
func (n *node[F]) inherit(gone *node[F]) {
	small := gone.under()
	if small.size() > n.under().size() {
		small = n.under()
		n.shade, gone.shade.owner = gone.shade, n
	}
	for child := range small.all() {
		n.adopt(child)
	}
}

// crown makes a node a root, where others can find it as their cover.
func (p *plane[F]) crown(n *node[F]) {
	n.root = true
	if n.interest.rooted++; n.interest.rooted == 1 {
		p.roots.Add(n.interest, *n.interest.filter)
	}
}

// depose undoes crown, if n is a root.
func (p *plane[F]) depose(n *node[F]) {
	if !n.root {
		return
	}
	n.root = false
	if n.interest.rooted--; n.interest.rooted == 0 {
		p.roots.Remove(n.interest)
	}
}
