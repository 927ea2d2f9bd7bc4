package index

import (
	"encoding/binary"
	"math/bits"
)

// slot is the place of a message in a segment.
type slot uint32

// list is the stored form of the slots that have a gram. It is whichever is
// shorter: a bitmap, or the gaps between them as varints.
type list struct {
	isBitmap bool
	data     []byte
}

// newList encodes rising slots, of which there is at least one, in buffer.
func newList(slots []slot, buffer []byte) list {
	if size := int(slots[len(slots)-1])/8 + 1; size <= len(slots) {
		bitmap := slotSet(append(buffer[:0], make([]byte, size)...))
		for _, s := range slots {
			bitmap.add(s)
		}
		return list{true, bitmap}
	}
	gaps, last := buffer[:0], slot(0)
	for _, s := range slots {
		gaps, last = binary.AppendUvarint(gaps, uint64(s-last)), s
	}
	return list{false, gaps}
}

// each visits the slots in order.
func (l list) each(visit func(slot)) {
	if l.isBitmap {
		slotSet(l.data).each(visit)
		return
	}
	for gaps, last := l.data, slot(0); len(gaps) > 0; {
		gap, size := binary.Uvarint(gaps)
		gaps, last = gaps[size:], last+slot(gap)
		visit(last)
	}
}

// appendEntry adds to a page a list, after the gap from the gram before it.
func appendEntry(page []byte, gap gram, l list) []byte {
	size := uint64(len(l.data)) << 1
	if l.isBitmap {
		size |= 1
	}
	return append(binary.AppendUvarint(binary.AppendUvarint(page, uint64(gap)), size), l.data...)
}

// cutEntry reverses appendEntry.
func cutEntry(page []byte) (gap gram, l list, rest []byte) {
	value, n := binary.Uvarint(page)
	size, m := binary.Uvarint(page[n:])
	page = page[n+m:]
	return gram(value), list{size&1 == 1, page[:size>>1]}, page[size>>1:]
}

// slotSet has a bit for each slot of a segment.
type slotSet []byte

func newSlotSet(slots int) slotSet { return make(slotSet, (slots+7)/8) }

func (set slotSet) add(s slot) { set[s/8] |= 1 << (s % 8) }

func (set slotSet) addList(l list) {
	if !l.isBitmap {
		l.each(set.add)
		return
	}
	for i, b := range l.data {
		set[i] |= b
	}
}

// keep drops the slots that other lacks, and reports whether any are left.
func (set slotSet) keep(other slotSet) bool {
	var left byte
	for i := range set {
		set[i] &= other[i]
		left |= set[i]
	}
	return left != 0
}

func (set slotSet) each(visit func(slot)) {
	for i, b := range set {
		for ; b != 0; b &= b - 1 {
			visit(slot(8*i + bits.TrailingZeros8(b)))
		}
	}
}
