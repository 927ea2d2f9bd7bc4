package contentlist

import (
	"iter"
	"slices"
)

// Before yields the IDs below bound in descending order. Finding the first costs
// one path of the trie, however long the list is. It ends as [List.All] does.
func (l *List) Before(bound ID) iter.Seq2[ID, error] {
	return func(yield func(ID, error) bool) {
		root, err := l.openRoot()
		if err != nil {
			yield(ID{}, err)
			return
		}
		l.walkBack(root, bound, yield)
	}
}

// walkBack reports whether it reached the start of n.
func (l *List) walkBack(n *node, bound ID, yield func(ID, error) bool) bool {
	inside, err := l.peek(n)
	if err != nil {
		yield(ID{}, err)
		return false
	}
	if n.isLeaf() {
		for _, id := range slices.Backward(inside.ids) {
			if id.Compare(bound) < 0 && !yield(id, nil) {
				return false
			}
		}
		return true
	}
	for bit := 1; bit >= 0; bit-- {
		if inside.shared.half(bit).first.Compare(bound) < 0 && !l.walkBack(inside.children[bit], bound, yield) {
			return false
		}
	}
	return true
}
