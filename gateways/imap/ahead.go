package imap

import (
	"iter"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"example.org/ums/ua"
)

// A FETCH gets messages ready a batch at a time. These bound a batch: in messages, and in
// about the bytes that they then hold.
const (
	maxBatch       = 128
	maxBatchWeight = 2 << 20
)

// prepared is a copy with its content, or with why it has none. The copy is not the preloaded
// one, since the selection may keep it until the command ends.
type prepared struct {
	ua.Copy
	content content
	err     error
}

// each yields some copies in order. It prepares one batch while the last is being written.
func (f *fetch) each(named *roaring.Bitmap) iter.Seq[prepared] {
	return func(yield func(prepared) bool) {
		var ahead sync.WaitGroup
		defer ahead.Wait()
		left := named.Iterator()
		for next := f.plan(left); next != nil; {
			batch := next()
			if next = f.plan(left); next != nil && f.wants != (ua.Wants{}) {
				early := next
				ahead.Go(func() {
					defer func() { _ = recover() }() // The next call panics likewise, where the library recovers.
					early()
				})
			}
			for _, p := range batch {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// plan takes a batch from what is left, and returns what prepares it, or nil at the end.
func (f *fetch) plan(left roaring.IntIterable) func() []prepared {
	var copies []ua.Copy
	for weight := int64(0); left.HasNext() && len(copies) < maxBatch && weight < maxBatchWeight; {
		c, _ := f.selected.Copy(ua.Number(left.Next()))
		copies, weight = append(copies, c), weight+f.weight(c)
	}
	if copies == nil {
		return nil
	}
	return sync.OnceValue(func() []prepared {
		batch := make([]prepared, len(copies))
		for i, c := range copies {
			batch[i].Copy = c
		}
		if f.wants != (ua.Wants{}) {
			f.agent.Preload(copies, f.wants)
		}
		for i, c := range copies {
			batch[i].content, batch[i].err = f.prepare(c)
		}
		return batch
	})
}

// weight allows for the message, and for each section that is asked of it.
func (f *fetch) weight(c ua.Copy) int64 {
	if f.wants == (ua.Wants{}) {
		return 0
	}
	sections := len(f.items.BodySection) + len(f.items.BinarySection)
	return min(c.RoughSize(), maxBatchWeight) * int64(1+sections)
}
