package contentlist

import (
	"slices"

	"example.org/ums/keys"
)

// leafSize is the most IDs in a leaf. It is part of every hash.
const leafSize = 16

const nodeLabel keys.Label = "content list node"

// node is a set of IDs: a leaf if it has at most leafSize, and otherwise a
// branch that parts them at the first bit in which they differ.
//
// The set never changes. Changing or slicing a trie makes new nodes along a
// path and shares the others, so a failure half way leaves the list as it was.
type node struct {
	count     uint64
	*contents // nil until read from slot

	slot   prefix // where a node without contents is to be read
	stored bool   // whether its record is in place

	hash   keys.Hash
	hashed bool
}

type contents struct {
	ids      []ID     // of a leaf, ascending
	shared   prefix   // of a branch: what all its IDs begin with
	children [2]*node // of a branch, by the bit that follows; neither is empty
}

func newLeaf(ids []ID) *node {
	return &node{count: uint64(len(ids)), contents: &contents{ids: ids}}
}

func newBranch(shared prefix, children [2]*node) *node {
	return &node{
		count:    children[0].count + children[1].count,
		contents: &contents{shared: shared, children: children},
	}
}

// build returns the trie of ascending ids.
func build(ids []ID) *node {
	if len(ids) <= leafSize {
		return newLeaf(ids)
	}
	shared := commonPrefix(ids[0], ids[len(ids)-1])
	middle := slices.IndexFunc(ids, shared.half(1).holds)
	return newBranch(shared, [2]*node{build(ids[:middle]), build(ids[middle:])})
}

func (n *node) isLeaf() bool { return n.count <= leafSize }

// moved returns n as a node that has yet to be written in a new slot. It must
// be open. Its children stay where they are: their slots follow from its IDs.
func (n *node) moved() *node {
	moved := *n
	moved.stored = false
	return &moved
}

// sum returns the hash of the node's record, and computes it at most once.
func (n *node) sum() keys.Hash {
	if !n.hashed {
		n.hash, n.hashed = keys.Sum(nodeLabel, n.encode()), true
	}
	return n.hash
}
