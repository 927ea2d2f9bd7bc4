package kv

import (
	"encoding/binary"
	"hash/fnv"
)

// The layout of a bbolt file, version 2. Commits take turns at the meta pages.
const (
	metaPages = 2
	// A page's header has its number, its kind, a count of elements, and a count
	// of the further pages that it fills.
	kindAt, countAt, overflowAt, headerSize = 8, 10, 12, 16
	branchKind, leafKind, freelistKind      = 0x01, 0x02, 0x10
	// The elements of a branch or leaf follow that, and then their keys and values,
	// in order and with no gaps.
	elementSize = 16
	// childAt is where an element of a branch has the number of a page.
	childAt = 8
	// tableSize is that of a table's value in the root: the number of its top page,
	// and a counter. For a small table the number is zero, and its one leaf follows.
	tableSize = 16

	// The fields of a meta page.
	rootAt, freelistAt, pagesAt, commitAt, metaSumAt, metaSize = 32, 48, 56, 64, 72, 80
	// longList is the count of a list whose first element is its real count.
	longList = 0xFFFF
)

// page is the bytes of one, or of the start of one.
type page []byte

func (p page) u16(at int) int   { return int(binary.NativeEndian.Uint16(p[at:])) }
func (p page) u32(at int) int   { return int(binary.NativeEndian.Uint32(p[at:])) }
func (p page) u64(at int) int64 { return int64(binary.NativeEndian.Uint64(p[at:])) }

func (p page) isLeaf() bool { return p.u16(kindAt) == leafKind }

func (p page) soundMeta() bool {
	sum := fnv.New64a()
	sum.Write(p[headerSize:metaSumAt])
	return sum.Sum64() == uint64(p.u64(metaSumAt))
}

// element is where one has its key, where that ends, and where its value does.
type element struct{ key, value, end int }

func elementAt(index int) int { return headerSize + index*elementSize }

// elements returns those of a branch or leaf as far as they fit together, and
// whether all do. Only the root has tables for values.
func (p page) elements(ofTables bool) (all []element, whole bool) {
	count := p.u16(countAt)
	next := elementAt(count)
	if next > len(p) || !p.isLeaf() && (p.u16(kindAt) != branchKind || count == 0) {
		return nil, false
	}
	if count == 0 {
		// Zeros follow, unless it is the count that is wrong.
		return nil, len(p) < elementAt(1) || [elementSize]byte(p[headerSize:]) == [elementSize]byte{}
	}
	all = make([]element, 0, count)
	for index := range count {
		at, valueSize := elementAt(index), 0
		start := at
		if p.isLeaf() {
			if flags := p.u32(at); flags > 1 || flags == 1 != ofTables {
				return all, false
			}
			at, valueSize = at+4, p.u32(at+12)
		}
		keySize := p.u32(at + 4)
		if start+p.u32(at) != next || keySize <= 0 || valueSize < 0 {
			return all, false
		}
		all = append(all, element{next, next + keySize, next + keySize + valueSize})
		next += keySize + valueSize
	}
	return all, true
}

// length returns how many bytes a page with such elements takes.
func length(elements []element) int {
	if len(elements) == 0 {
		return headerSize
	}
	return elements[len(elements)-1].end
}

// guess changes the first byte of some that can be changed so that a test passes,
// and returns where that is, or -1.
func guess(some []byte, passes func() bool) int {
	for at := range some {
		for range 255 {
			if some[at]++; passes() {
				return at
			}
		}
		some[at]++
	}
	return -1
}
