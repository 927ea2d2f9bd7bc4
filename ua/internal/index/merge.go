package index

import (
	"context"
	"math"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

const (
	// maxMerged bounds the bytes that one merge reads, and so its time.
	maxMerged = 2 << 20
	// fanIn is how many times larger than its largest segment a run must be, to be
	// worth merging. A message is thus rewritten only a few times.
	fanIn = 3

	noSlot slot = math.MaxUint32
)

// nextRun returns the neighbours that should next be rewritten as one, if any.
func nextRun(all []segment) []segment {
	for i, first := range all {
		var run []segment
		total, largest := 0, 0
		for j, s := range all[i:] {
			if total, largest = total+s.Size, max(largest, s.Size); total > maxMerged {
				break
			}
			if total >= fanIn*largest {
				run = all[i : i+j+1]
			}
		}
		if run != nil {
			return run
		}
		if first.Dead > 0 {
			return all[i : i+1]
		}
	}
	return nil
}

// input is a segment that is being merged.
type input struct {
	cursor
	// moved has the new place of each slot, or noSlot.
	moved []slot
}

// Purge leaves nothing in the index of the messages that have been removed. It
// needs only View and Update.
func (x Index) Purge(ctx context.Context) error {
	for {
		var dead bool
		err := x.peek(func(tx *kv.Tx) {
			dead = slices.ContainsFunc(segments.Values(tx, kv.Range{}), func(s segment) bool { return s.Dead > 0 })
		})
		if err == nil && dead {
			_, err = x.tidy(ctx)
		}
		if err != nil || !dead {
			return err
		}
	}
}

// tidy rewrites one run of segments, and reports whether any was due.
func (x Index) tidy(ctx context.Context) (bool, error) {
	var (
		run    []segment
		inputs []*input
		merged draft
	)
	err := x.peek(func(tx *kv.Tx) {
		run = nextRun(segments.Values(tx, kv.Range{}))
		for _, s := range run {
			inputs = append(inputs, merged.enrol(s.open(tx)))
		}
	})
	if err != nil || run == nil {
		return false, err
	}
	if err := merged.merge(ctx, inputs); err != nil {
		return false, err
	}
	return true, x.apply(func(tx *kv.Tx) {
		for _, s := range run {
			if current, _ := segments.Get(tx, s.First.key()); current != s {
				return
			}
		}
		for _, s := range run {
			s.delete(tx)
		}
		if len(merged.roll) > 0 {
			merged.write(tx, segment{First: run[0].First, Last: run[len(run)-1].Last})
		}
	})
}

// enrol gives the living messages of a segment their slots in the draft.
func (d *draft) enrol(r *reader) *input {
	in := &input{moved: make([]slot, r.Slots)}
	in.pages = listPages.Values(r.tx, kv.Range{Prefix: r.First.key()})
	for i := range in.moved {
		id := r.id(slot(i))
		if in.moved[i] = noSlot; r.Dead == 0 || r.holds(id) {
			in.moved[i] = slot(len(d.roll))
			d.roll = append(d.roll, id)
		}
	}
	return in
}

// holds reports whether a message is alive in this segment. That is true of only
// one of its slots, since a merge keeps no other.
func (r *reader) holds(id tism.ID) bool {
	kept, ok := records.Get(r.tx, id[:])
	return ok && r.First <= kept.Batch && kept.Batch <= r.Last
}

func (d *draft) merge(ctx context.Context, inputs []*input) error {
	var slots []slot
	inputs = slices.DeleteFunc(inputs, func(in *input) bool { return !in.next() })
	for len(inputs) > 0 && ctx.Err() == nil {
		least := inputs[0].gram
		for _, in := range inputs {
			least = min(least, in.gram)
		}
		slots = slots[:0]
		for _, in := range inputs {
			if in.gram == least {
				slots = in.appendMoved(slots)
			}
		}
		if len(slots) > 0 {
			d.add(least, slots)
		}
		inputs = slices.DeleteFunc(inputs, func(in *input) bool { return in.gram == least && !in.next() })
	}
	return ctx.Err()
}

func (in *input) appendMoved(slots []slot) []slot {
	in.list.each(func(s slot) {
		if moved := in.moved[s]; moved != noSlot {
			slots = append(slots, moved)
		}
	})
	return slots
}

// Size counts the messages of which the index has grams, removed ones included.
func (x Index) Size() (messages int, _ error) {
	err := x.peek(func(tx *kv.Tx) {
		for _, s := range segments.Scan(tx, kv.Range{}) {
			messages += s.Slots
		}
	})
	return messages, err
}
