package transcript

import (
	"cmp"
	"encoding/binary"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

// Point is a place in the order of a conversation.
type Point struct {
	Time    tism.Time `cbor:"1,keyasint"`
	Message tism.ID   `cbor:"2,keyasint"`
}

// Compare orders points by time, then message.
func (p Point) Compare(other Point) int {
	return cmp.Or(cmp.Compare(p.Time, other.Time), p.Message.Compare(other.Message))
}

func (p Point) key() kv.Key { return kv.Join(p.Time.Bytes(), p.Message[:]) }

func pointAt(key kv.Key) Point {
	return Point{tism.Time(binary.BigEndian.Uint64(key)), tism.ID(key[len(key)-len(tism.ID{}):])}
}

// Window selects the lines strictly between two points: at most Limit of them, which
// are the latest unless Oldest is set.
type Window struct {
	After, Before Point
	Limit         int
	Oldest        bool
}

// Latest returns the window on the last so many lines.
func Latest(limit int) Window { return Window{Before: Point{Time: tism.MaxTime + 1}, Limit: limit} }

// Has reports whether a point is between the window's.
func (w Window) Has(p Point) bool { return w.After.Compare(p) < 0 && p.Compare(w.Before) < 0 }

// Page returns the lines in a window, oldest first. It visits one more at most.
func (tx Tx) Page(in Name, w Window) (page []Point) {
	r := kv.Range{Prefix: tx.Blind(string(in)), Backward: !w.Oldest, Limit: w.Limit}
	if r.After = kv.Join(r.Prefix, w.After.key()); r.Backward {
		r.After = kv.Join(r.Prefix, w.Before.key())
	}
	for key := range lines.ScanKeys(tx.DB, r) {
		p := pointAt(key[len(r.Prefix):])
		if !w.Has(p) {
			break
		}
		page = append(page, p)
	}
	if r.Backward {
		slices.Reverse(page)
	}
	return page
}
