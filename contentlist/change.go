package contentlist

import "slices"

// Add puts id in the list, and reports whether it was absent.
func (l *List) Add(id ID) (added bool, err error) {
	root, err := l.openRoot()
	if err != nil {
		return false, err
	}
	grown, err := l.with(root, id)
	if err != nil {
		return false, err
	}
	l.root = grown
	return grown != root, nil
}

// Remove takes id out of the list, and reports whether it was there.
func (l *List) Remove(id ID) (removed bool, err error) {
	root, err := l.openRoot()
	if err != nil {
		return false, err
	}
	shrunk, err := l.without(root, id)
	if err != nil || shrunk == root {
		return false, err
	}
	if shrunk.count == 0 {
		l.vacated = append(l.vacated, rootSlot)
	}
	l.root = shrunk
	return true, nil
}

// with returns the set n with id in it: n itself if id is there already.
func (l *List) with(n *node, id ID) (*node, error) {
	if err := l.open(n); err != nil {
		return nil, err
	}
	if n.isLeaf() {
		at, found := slices.BinarySearchFunc(n.ids, id, ID.Compare)
		if found {
			return n, nil
		}
		return build(slices.Concat(n.ids[:at], []ID{id}, n.ids[at:])), nil
	}
	if !n.shared.holds(id) {
		shared := commonPrefix(n.shared.first, id)
		var children [2]*node
		bit := id.bit(shared.length)
		children[bit], children[1-bit] = newLeaf([]ID{id}), n.moved()
		return newBranch(shared, children), nil
	}

	children, bit := n.children, id.bit(n.shared.length)
	child, err := l.with(children[bit], id)
	if err != nil || child == children[bit] {
		return n, err
	}
	children[bit] = child
	return newBranch(n.shared, children), nil
}

// without returns the set n less id: n itself if id is not there.
func (l *List) without(n *node, id ID) (*node, error) {
	if err := l.open(n); err != nil {
		return nil, err
	}
	if n.isLeaf() {
		at, found := slices.BinarySearchFunc(n.ids, id, ID.Compare)
		if !found {
			return n, nil
		}
		return newLeaf(slices.Concat(n.ids[:at], n.ids[at+1:])), nil
	}

	children, bit := n.children, id.bit(n.shared.length)
	child, err := l.without(children[bit], id)
	if err != nil || child == children[bit] {
		return n, err
	}
	children[bit] = child
	if child.count > 0 && n.count-1 > leafSize {
		return newBranch(n.shared, children), nil
	}
	return l.dissolve(n.shared, children)
}

// dissolve returns the one node that takes the place of a branch which has
// lost a child or become small enough for a leaf.
func (l *List) dissolve(shared prefix, children [2]*node) (*node, error) {
	n, err := l.join(shared, children)
	if err != nil {
		return nil, err
	}
	if err := l.open(n); err != nil {
		return nil, err
	}
	l.vacated = append(l.vacated, shared.half(0), shared.half(1))
	return n.moved(), nil
}
