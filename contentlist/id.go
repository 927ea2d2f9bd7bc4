package contentlist

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	timeSize = 8
	idSize   = 40
	idBits   = 8 * idSize
)

// ID is a time, as 8 big-endian bytes of microseconds, and a 32-byte hash.
type ID [idSize]byte

// lastID is above every other ID.
var lastID = ID(bytes.Repeat([]byte{0xff}, idSize))

// firstAt returns the lowest ID that has the given time.
func firstAt(time uint64) ID {
	var id ID
	binary.BigEndian.PutUint64(id[:], time)
	return id
}

// Compare orders IDs by time and then by hash. It returns -1, 0 or +1.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

// bit counts from the most significant.
func (id ID) bit(index int) int { return int(id[index/8] >> (7 - index%8) & 1) }

// next returns the ID just above. It wraps around at lastID.
func (id ID) next() ID {
	for i := idSize - 1; i >= 0; i-- {
		if id[i]++; id[i] != 0 {
			break
		}
	}
	return id
}

// previous returns the ID just below. It wraps around at zero.
func (id ID) previous() ID {
	for i := idSize - 1; i >= 0; i-- {
		if id[i]--; id[i] != 0xff {
			break
		}
	}
	return id
}

// interval is the IDs from first to last. Including both ends lets it reach
// lastID with no value for infinity.
type interval struct{ first, last ID }

// extentOf returns the least interval that holds one or more ascending ids.
func extentOf(ids []ID) interval { return interval{ids[0], ids[len(ids)-1]} }

func (v interval) covers(other interval) bool {
	return v.first.Compare(other.first) <= 0 && other.last.Compare(v.last) <= 0
}

func (v interval) meets(other interval) bool {
	return v.first.Compare(other.last) <= 0 && other.first.Compare(v.last) <= 0
}

// clip returns those of the ascending ids that lie in the interval.
func (v interval) clip(ids []ID) []ID {
	from, _ := slices.BinarySearchFunc(ids, v.first, ID.Compare)
	to, found := slices.BinarySearchFunc(ids, v.last, ID.Compare)
	if found {
		to++
	}
	return ids[from:to]
}
