package contentlist

import "slices"

// slice returns the IDs of n that lie in v, as the trie that a list of just
// those would have, and so with the same hash. It opens only nodes on the paths
// to the two ends of v, and leaves beside them.
func (l *List) slice(n *node, v interval) (*node, error) {
	return l.sliceUnder(n, rootSlot, v)
}

// sliceUnder is slice for a node whose IDs are known to begin with slot.
func (l *List) sliceUnder(n *node, slot prefix, v interval) (*node, error) {
	switch extent := slot.interval(); {
	case v.covers(extent):
		return n, nil
	case !v.meets(extent):
		return newLeaf(nil), nil
	}
	if err := l.open(n); err != nil {
		return nil, err
	}
	if n.isLeaf() {
		return newLeaf(v.clip(n.ids)), nil
	}
	var halves [2]*node
	for bit, child := range n.children {
		var err error
		if halves[bit], err = l.sliceUnder(child, n.shared.half(bit), v); err != nil {
			return nil, err
		}
	}
	if halves == n.children {
		return n, nil
	}
	return l.join(n.shared, halves)
}

// join returns the union of two sets, one under each half of shared.
func (l *List) join(shared prefix, halves [2]*node) (*node, error) {
	low, high := halves[0], halves[1]
	switch {
	case low.count == 0:
		return high, nil
	case high.count == 0:
		return low, nil
	case low.count+high.count > leafSize:
		return newBranch(shared, halves), nil
	}
	for _, leaf := range halves {
		if err := l.open(leaf); err != nil {
			return nil, err
		}
	}
	return newLeaf(slices.Concat(low.ids, high.ids)), nil
}
