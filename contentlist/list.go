package contentlist

import (
	"iter"

	"example.org/ums/keys"
)

// List is a set of IDs within one transaction of its [Nodes]. It sees its own
// changes before they are flushed. It is not for concurrent use.
//
// Its methods fail on damaged nodes with [ErrDamaged], and then change nothing.
type List struct {
	nodes   Nodes
	root    *node    // nil until first needed
	vacated []prefix // slots whose records the next Flush deletes
}

// Open returns the list kept in nodes, and reads nothing yet.
func Open(nodes Nodes) *List { return &List{nodes: nodes} }

// Summary identifies a set: lists with equal summaries hold the same IDs.
type Summary struct {
	Count uint64
	Hash  keys.Hash
}

// Summary describes the whole list, at the cost of reading one record.
func (l *List) Summary() (Summary, error) {
	root, err := l.openRoot()
	if err != nil {
		return Summary{}, err
	}
	return Summary{root.count, root.sum()}, nil
}

// All yields the IDs in ascending order, and holds one path of the trie in
// memory. It ends at the first error. The list must not be flushed meanwhile.
func (l *List) All() iter.Seq2[ID, error] {
	return func(yield func(ID, error) bool) {
		root, err := l.openRoot()
		if err != nil {
			yield(ID{}, err)
			return
		}
		l.walk(root, yield)
	}
}

// Check reads every node and recomputes its hash and count. It does not see
// records that no node refers to.
func (l *List) Check() error {
	for _, err := range l.All() {
		if err != nil {
			return err
		}
	}
	return nil
}

// each yields the IDs of n, as All does those of the list.
func (l *List) each(n *node) iter.Seq2[ID, error] {
	return func(yield func(ID, error) bool) { l.walk(n, yield) }
}

// walk reports whether it reached the end of n.
func (l *List) walk(n *node, yield func(ID, error) bool) bool {
	inside, err := l.peek(n)
	if err != nil {
		yield(ID{}, err)
		return false
	}
	if !n.isLeaf() {
		return l.walk(inside.children[0], yield) && l.walk(inside.children[1], yield)
	}
	for _, id := range inside.ids {
		if !yield(id, nil) {
			return false
		}
	}
	return true
}
