package contentlist

import (
	"errors"
	"fmt"

	"example.org/ums/keys"
)

// Nodes is where a list keeps its trie. Failures of the storage are the
// caller's to remember.
//
// Keys are never empty. A list neither changes nor keeps the bytes from Get,
// and never touches again those that it gave to Put. Get returns nil for a key
// that is absent, and Delete may be given one.
type Nodes interface {
	Get(key []byte) []byte
	Put(key, value []byte)
	Delete(key []byte)
}

// Memory is [Nodes] in a map.
type Memory map[string][]byte

// Get returns the value under key, or nil.
func (m Memory) Get(key []byte) []byte { return m[string(key)] }

// Put keeps value, without copying it, under key.
func (m Memory) Put(key, value []byte) { m[string(key)] = value }

// Delete forgets key.
func (m Memory) Delete(key []byte) { delete(m, string(key)) }

// rootSlot is the place of the root, which holds every ID.
var rootSlot prefix

// Flush writes the nodes that changed. A list that was only read writes nothing.
// The list can be used further.
func (l *List) Flush() error {
	// Deletions go first, because a later add may have filled a slot again.
	for _, slot := range l.vacated {
		l.nodes.Delete(slot.key())
	}
	l.vacated = nil
	if l.root != nil && l.root.count > 0 {
		l.write(l.root, rootSlot)
	}
	return nil
}

func (l *List) write(n *node, slot prefix) {
	if n.stored {
		return
	}
	if !n.isLeaf() {
		for bit, child := range n.children {
			l.write(child, n.shared.half(bit))
		}
	}
	if slot == rootSlot {
		l.nodes.Put(slot.key(), n.encodeRoot())
	} else {
		l.nodes.Put(slot.key(), n.encode())
	}
	n.stored = true
}

// openRoot returns the whole trie. An empty list has no record.
func (l *List) openRoot() (*node, error) {
	if l.root != nil {
		return l.root, nil
	}
	root := newLeaf(nil)
	if value := l.nodes.Get(rootSlot.key()); value != nil {
		var err error
		if root, err = decodeRoot(value); err != nil {
			return nil, damaged(rootSlot, err)
		}
		root.stored = true
	}
	l.root = root
	return root, nil
}

// open gives n its contents, for as long as the list is in use.
func (l *List) open(n *node) (err error) {
	n.contents, err = l.peek(n)
	return err
}

// peek returns the contents of n without keeping them in memory.
func (l *List) peek(n *node) (*contents, error) {
	if n.contents != nil {
		return n.contents, nil
	}
	found, err := verify(n, l.nodes.Get(n.slot.key()))
	if err != nil {
		return nil, damaged(n.slot, err)
	}
	return found.contents, nil
}

// verify decodes record if it is what the parent says of want. Every read is
// checked, so that damage is never hashed into a new node or sent to a peer.
func verify(want *node, record []byte) (*node, error) {
	if record == nil {
		return nil, errors.New("missing")
	}
	if keys.Sum(nodeLabel, record) != want.hash {
		return nil, errors.New("wrong hash")
	}
	found, err := decodeNode(record)
	if err != nil {
		return nil, err
	}
	if found.count != want.count {
		return nil, errors.New("wrong count")
	}
	extent := found.shared.interval()
	if found.isLeaf() {
		extent = extentOf(found.ids)
	}
	if !want.slot.interval().covers(extent) {
		return nil, errors.New("out of place")
	}
	return found, nil
}

func damaged(slot prefix, cause error) error {
	return fmt.Errorf("%w: node %x: %w", ErrDamaged, slot.key(), cause)
}
