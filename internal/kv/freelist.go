package kv

import (
	"encoding/binary"
	"slices"
)

// pageSet is a set of the numbers of pages.
type pageSet []uint64

func newPageSet(pages int64) pageSet { return make(pageSet, pages/64+1) }

func (s pageSet) add(id int64) { s[id/64] |= 1 << (id % 64) }

func (s pageSet) has(id int64) bool {
	return id >= 0 && id/64 < int64(len(s)) && s[id/64]&(1<<(id%64)) != 0
}

// freelist is the list of free pages as the file has it.
type freelist struct {
	id   int64
	span int64
	// sound is set if it has the shape of one.
	sound bool
}

// readFreelist fills the walk's set of free pages, unless the list is plainly wrong.
func (w *walk) readFreelist(id int64) freelist {
	first := w.read(w.place(id), w.pageSize)
	list := freelist{id: id, span: int64(first.u32(overflowAt)) + 1}
	count, at := int64(first.u16(countAt)), int64(headerSize)
	if count == longList {
		count, at = first.u64(headerSize), at+8
	}
	if first.u64(0) != id || first.u16(kindAt) != freelistKind || !w.inRange(id+list.span-1) || count < 0 || count > (w.place(list.span)-at)/8 {
		return list
	}
	numbers, previous := w.read(w.place(id)+at, int(count)*8), int64(0)
	for index := range int(count) {
		free := numbers.u64(index * 8)
		if !w.inRange(free) || free <= previous {
			clear(w.free)
			return list
		}
		w.free.add(free)
		previous = free
	}
	list.sound = true
	return list
}

// accounted reports whether every page is just one of used, free, and part of the
// list. Those that may be the rest of a leaf that was skipped count as used.
func (w *walk) accounted(list freelist) bool {
	for id, lastUsed := int64(metaPages), int64(0); id < w.pages && list.sound; id++ {
		used, free, listing := w.used.has(id), w.free.has(id), list.id <= id && id < list.id+list.span
		switch {
		case used && (free || listing), free && listing, !used && !free && !listing && !w.skipped:
			return false
		case used:
			lastUsed = id
		case free && lastUsed != 0 && w.skipped:
			if w.reaches(lastUsed, id) {
				return false
			}
			lastUsed = 0
		}
	}
	return list.sound
}

// reaches reports whether a page that is used starts a node that extends to a later one.
func (w *walk) reaches(start, later int64) bool {
	header := w.read(w.place(start), headerSize)
	return header.u64(0) == start && start+int64(header.u32(overflowAt)) >= later
}

// rewritten returns the list as it should be after a whole walk, if that differs
// from the file in one byte. Any more might be pages that a table has lost.
func (w *walk) rewritten(list freelist) (right page) {
	var unused []int64
	for id := int64(metaPages); id < w.pages; id++ {
		if !w.used.has(id) {
			unused = append(unused, id)
		}
	}
	start, ok := slices.BinarySearch(unused, list.id)
	// bbolt sizes the list before it takes the list's own pages out of it.
	most := w.span(headerSize+8*len(unused)+8) + 1
	for span := max(1, most-2-most/256); ok && span <= most && start+span <= len(unused); span++ {
		right = encodeFreelist(list.id, span, slices.Concat(unused[:start], unused[start+span:]))
		if unused[start+span-1] == list.id+int64(span)-1 && w.span(len(right)) <= span && differences(right, w.read(w.place(list.id), len(right))) == 1 {
			return right
		}
	}
	return nil
}

func encodeFreelist(id int64, span int, free []int64) page {
	order := binary.NativeEndian
	data := order.AppendUint16(order.AppendUint64(nil, uint64(id)), freelistKind)
	data = order.AppendUint32(order.AppendUint16(data, uint16(min(len(free), longList))), uint32(span-1))
	if len(free) >= longList {
		data = order.AppendUint64(data, uint64(len(free)))
	}
	for _, each := range free {
		data = order.AppendUint64(data, uint64(each))
	}
	return data
}

func differences(a, b []byte) (count int) {
	for at := range a {
		if a[at] != b[at] {
			count++
		}
	}
	return count
}
