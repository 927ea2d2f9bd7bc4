package contentlist

import (
	"bytes"
	"encoding/binary"
	"errors"

	"example.org/ums/keys"
)

// The first byte of a record. A later format takes other values.
const (
	leafTag   = 1
	branchTag = 2
)

// maxCount keeps sums and small multiples of counts from overflowing.
const maxCount = 1 << 56

// encode returns the record of an open node, which is also what is hashed.
func (n *node) encode() []byte {
	if n.isLeaf() {
		record := append(make([]byte, 0, 1+idSize*len(n.ids)), leafTag)
		return appendIDs(record, n.ids)
	}
	record := append(make([]byte, 0, 96), branchTag)
	record = binary.AppendUvarint(record, uint64(n.shared.length))
	record = append(record, n.shared.first[:n.shared.size()]...)
	for _, child := range n.children {
		hash := child.sum()
		record = binary.AppendUvarint(record, child.count)
		record = append(record, hash[:]...)
	}
	return record
}

// decodeNode accepts only what encode writes, and keeps no part of record.
func decodeNode(record []byte) (*node, error) {
	in := &reader{rest: record}
	var n *node
	switch in.byte() {
	case leafTag:
		n = decodeLeaf(in)
	case branchTag:
		n = decodeBranch(in)
	default:
		in.fail("unknown kind of record")
	}
	in.require(len(in.rest) == 0, "bytes after the end")
	if in.fault != "" {
		return nil, errors.New(in.fault)
	}
	return n, nil
}

func decodeLeaf(in *reader) *node {
	count := min(len(in.rest)/idSize, leafSize)
	in.require(count > 0, "empty leaf")
	return newLeaf(in.ids(count))
}

func decodeBranch(in *reader) *node {
	shared := prefix{length: int(in.number(idBits - 1))}
	in.fill(shared.first[:shared.size()])
	in.require(shared == prefixOf(shared.first, shared.length), "bits after the prefix")

	var children [2]*node
	for bit := range children {
		child := &node{count: in.number(maxCount), slot: shared.half(bit), stored: true, hashed: true}
		in.fill(child.hash[:])
		in.require(child.count > 0, "empty child")
		children[bit] = child
	}
	n := newBranch(shared, children)
	in.require(!n.isLeaf(), "a branch where a leaf belongs")
	return n
}

// checksumSize is how much of its own hash follows the root's record. No
// parent vouches for the root, and most lists have no other node.
const checksumSize = 4

func (n *node) encodeRoot() []byte {
	hash := n.sum()
	return append(n.encode(), hash[:checksumSize]...)
}

func decodeRoot(value []byte) (*node, error) {
	record := value[:max(0, len(value)-checksumSize)]
	hash := keys.Sum(nodeLabel, record)
	if !bytes.Equal(value[len(record):], hash[:checksumSize]) {
		return nil, errors.New("wrong checksum")
	}
	n, err := decodeNode(record)
	if err != nil {
		return nil, err
	}
	n.hash, n.hashed = hash, true
	return n, nil
}
