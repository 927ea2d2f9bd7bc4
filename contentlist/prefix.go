package contentlist

import (
	"encoding/binary"
	"math/bits"
)

// prefix stands for all IDs that begin with the same bits. The zero value
// stands for every ID.
type prefix struct {
	first  ID // the bits, followed by zeros
	length int
}

// prefixOf returns the first length bits of id.
func prefixOf(id ID, length int) prefix {
	if length < idBits {
		id[length/8] &^= 0xff >> (length % 8)
		clear(id[length/8+1:])
	}
	return prefix{id, length}
}

// commonPrefix returns the longest prefix of both a and b.
func commonPrefix(a, b ID) prefix { return prefixOf(a, sharedBits(a, b)) }

func sharedBits(a, b ID) int {
	for i := range a {
		if a[i] != b[i] {
			return 8*i + bits.LeadingZeros8(a[i]^b[i])
		}
	}
	return idBits
}

func (p prefix) holds(id ID) bool { return sharedBits(p.first, id) >= p.length }

// half returns the prefix that is longer by the given bit.
func (p prefix) half(bit int) prefix {
	p.first[p.length/8] |= byte(bit) << (7 - p.length%8)
	p.length++
	return p
}

func (p prefix) last() ID {
	id := lastID
	whole := copy(id[:], p.first[:p.length/8])
	if whole < idSize {
		id[whole] = p.first[whole] | 0xff>>(p.length%8)
	}
	return id
}

func (p prefix) interval() interval { return interval{p.first, p.last()} }

// size is the number of bytes that the bits reach into.
func (p prefix) size() int { return (p.length + 7) / 8 }

// key names the record of the node that holds the IDs under p.
//
// Keys sort by the latest time under them. That puts the whole path to the
// newest ID side by side at the end, so an add there dirties a page or two of
// a B-tree, not one page for each level of the trie.
func (p prefix) key() []byte {
	last := p.last()
	size := max(timeSize, p.size())
	key := append(make([]byte, 0, size+2), last[:size]...)
	return binary.BigEndian.AppendUint16(key, uint16(p.length))
}
