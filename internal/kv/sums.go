package kv

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
)

// A value that no cipher seals is stored after three checksums. The first two,
// CRC-32C and CRC-32, cover the table's name, the key and all that follows them.
// Together they tell which byte is wrong, if just one is. The third is the CRC-32C
// of name and key alone, so that a key can be trusted without reading its value.
const (
	keySumAt = 8
	sumsSize = 12
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// stored is a row as the file has it.
type stored struct{ table, key, value []byte }

// withSums returns what to store for a value.
func withSums(table string, key, value []byte) []byte {
	row := stored{[]byte(table), key, append(make([]byte, sumsSize, sumsSize+len(value)), value...)}
	binary.BigEndian.PutUint32(row.value[keySumAt:], row.keySum(castagnoli))
	binary.BigEndian.PutUint64(row.value, row.sums())
	return row.value
}

func (r stored) keySum(kind *crc32.Table) uint32 {
	return crc32.Update(crc32.Checksum(r.table, kind), kind, r.key)
}

func (r stored) sums() uint64 {
	sum := func(kind *crc32.Table) uint64 { return uint64(crc32.Update(r.keySum(kind), kind, r.value[keySumAt:])) }
	return sum(castagnoli)<<32 | sum(crc32.IEEETable)
}

func (r stored) keySound() bool {
	return len(r.value) >= sumsSize && binary.BigEndian.Uint32(r.value[keySumAt:]) == r.keySum(castagnoli)
}

func (r stored) sound() bool {
	return len(r.value) >= sumsSize && binary.BigEndian.Uint64(r.value) == r.sums()
}

// corrected returns a copy of a row that is not sound, with its one wrong byte put
// right. For worse damage it returns false, and errs about once in 2^40 times.
func (r stored) corrected() (stored, bool) {
	if len(r.value) < sumsSize {
		return r, false
	}
	fixed := stored{slices.Clone(r.table), slices.Clone(r.key), slices.Clone(r.value)}
	difference := binary.BigEndian.Uint64(r.value) ^ r.sums()
	if difference>>(bits.TrailingZeros64(difference)&^7) <= 0xff {
		binary.BigEndian.PutUint64(fixed.value, r.sums())
		return fixed, true
	}
	// A CRC is linear, so its difference is the CRC of the wrong bits alone. Run
	// backwards over the bytes that follow them, it comes to be those bits.
	wrong := uint32(difference >> 32)
	for _, part := range [][]byte{fixed.value[keySumAt:], fixed.key, fixed.table} {
		for at := range slices.Backward(part) {
			low := lowByteOf[wrong>>24]
			if wrong = (wrong^castagnoli[low])<<8 | uint32(low); wrong == 0 || wrong > 0xff {
				continue
			}
			if part[at] ^= byte(wrong); fixed.sound() {
				return fixed, true
			}
			part[at] ^= byte(wrong)
		}
	}
	return r, false
}

// lowByteOf finds an entry of the CRC's table by its top byte, which no other has.
var lowByteOf = func() (index [256]byte) {
	for low, entry := range castagnoli {
		index[entry>>24] = byte(low)
	}
	return index
}()
