package index

import (
	"encoding/binary"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

const (
	// pageSize leaves room for a seal and a key in one of bbolt's pages.
	pageSize = 4000

	idSize     = len(tism.ID{})
	idsPerPage = pageSize / idSize
)

// segment describes the messages of a run of batches. Once it is written, only
// Dead changes.
type segment struct {
	_           struct{} `cbor:",toarray"`
	First, Last batchNumber
	// Slots counts its messages, and Dead those of them that are gone.
	Slots, Dead int
	// Size is the bytes in its pages.
	Size int
}

func (s segment) pageKey(page int) kv.Key {
	return binary.BigEndian.AppendUint32(s.First.key(), uint32(page))
}

func (s segment) delete(tx *kv.Tx) {
	segments.Delete(tx, s.First.key())
	directories.Delete(tx, s.First.key())
	for _, table := range []kv.Table[[]byte]{listPages, rollPages} {
		for _, key := range table.Keys(tx, kv.Range{Prefix: s.First.key()}) {
			table.Delete(tx, key)
		}
	}
}

// draft is a segment in the making.
type draft struct {
	roll      []tism.ID
	directory []gram
	pages     [][]byte
	last      gram
	buffer    []byte
}

// add takes the slots of the next gram.
func (d *draft) add(g gram, slots []slot) {
	l := newList(slots, d.buffer)
	if len(d.pages) == 0 || len(d.pages[len(d.pages)-1])+binary.MaxVarintLen64+len(l.data) > pageSize {
		d.pages, d.directory, d.last = append(d.pages, make([]byte, 0, pageSize)), append(d.directory, g), 0
	}
	page := &d.pages[len(d.pages)-1]
	*page, d.last, d.buffer = appendEntry(*page, g-d.last, l), g, l.data
}

// write stores the draft as s, whose sizes it fills in.
func (d *draft) write(tx *kv.Tx, s segment) {
	s.Slots, s.Size = len(d.roll), len(d.roll)*idSize
	for i, page := range d.pages {
		listPages.Put(tx, s.pageKey(i), page)
		s.Size += len(page)
	}
	for i, ids := range slices.Collect(slices.Chunk(d.roll, idsPerPage)) {
		var page []byte
		for _, id := range ids {
			page = append(page, id[:]...)
		}
		rollPages.Put(tx, s.pageKey(i), page)
	}
	directories.Put(tx, s.First.key(), d.directory)
	segments.Put(tx, s.First.key(), s)
}

// cursor goes through the lists in some pages.
type cursor struct {
	pages [][]byte
	rest  []byte // of the page that it is in
	gram  gram
	list  list
}

// next moves to the next list, and reports whether there is one.
func (c *cursor) next() bool {
	for len(c.rest) == 0 {
		if len(c.pages) == 0 {
			return false
		}
		c.rest, c.pages, c.gram = c.pages[0], c.pages[1:], 0
	}
	var gap gram
	gap, c.list, c.rest = cutEntry(c.rest)
	c.gram += gap
	return true
}

// reader looks things up in a segment, opening only the pages that it needs.
type reader struct {
	segment
	tx        *kv.Tx
	directory []gram
	rolls     map[int][]byte
}

func (s segment) open(tx *kv.Tx) *reader {
	directory, _ := directories.Get(tx, s.First.key())
	return &reader{s, tx, directory, map[int][]byte{}}
}

// having returns the slots that have a gram of each probe.
func (r *reader) having(probes ...probe) slotSet {
	set := r.havingOne(probes[0])
	for _, p := range probes[1:] {
		if !set.keep(r.havingOne(p)) {
			break
		}
	}
	return set
}

func (r *reader) havingOne(p probe) slotSet {
	set := newSlotSet(r.Slots)
	i, starts := slices.BinarySearch(r.directory, p.low)
	if !starts {
		i = max(i-1, 0)
	}
	for ; i < len(r.directory) && r.directory[i] <= p.high; i++ {
		page, _ := listPages.Get(r.tx, r.pageKey(i))
		for c := (cursor{rest: page}); c.next() && c.gram <= p.high; {
			if c.gram >= p.low {
				set.addList(c.list)
			}
		}
	}
	return set
}

// id returns the message in a slot, or zero once the transaction has failed.
func (r *reader) id(s slot) (id tism.ID) {
	page, place := int(s)/idsPerPage, int(s)%idsPerPage*idSize
	if r.rolls[page] == nil {
		r.rolls[page], _ = rollPages.Get(r.tx, r.pageKey(page))
	}
	if roll := r.rolls[page]; place < len(roll) {
		copy(id[:], roll[place:])
	}
	return id
}
