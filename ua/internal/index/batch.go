package index

import (
	"context"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

// retryAfter is how long Step leaves a message alone that it could not read.
const retryAfter = 10 * time.Minute

// budget is how many messages a batch reads at once, and where it stops.
type budget struct {
	readers, messages, grams int
	bytes                    int64
}

// A step is short, and leaves processors to work that someone waits for. A search
// would rather make few commits.
var (
	stepBudget   = budget{readers: 1, messages: 64, grams: 1 << 17, bytes: 2 << 20}
	searchBudget = budget{readers: maxReaders, messages: 512, grams: 1 << 20, bytes: 32 << 20}
)

// batch is messages on their way into a new segment.
type batch struct {
	mu      sync.Mutex // guards all of it, until it has been read
	roll    []tism.ID
	records []record
	slots   map[gram]*[]slot
	failed  map[tism.ID]error
}

// Step does some tens of milliseconds of work, or one large message, and reports
// whether there may be more. It takes the newest messages first.
func (x Index) Step(ctx context.Context) (more bool, err error) {
	if more, err = x.tidy(ctx); more || err != nil {
		return more, err
	}
	var due []tism.ID
	now := x.Now()
	err = x.peek(func(tx *kv.Tx) {
		for key, w := range waiting.Scan(tx, kv.Range{Backward: true}) {
			if w.due(now) {
				due = append(due, tism.ID(key))
			}
			if len(due) == stepBudget.messages {
				return
			}
		}
	})
	if err != nil || len(due) == 0 {
		return false, err
	}
	b := x.read(ctx, due, stepBudget)
	return true, x.commit(ctx, b)
}

// read digests as many of ids as the grams and bytes of a budget allow.
func (x Index) read(ctx context.Context, ids []tism.ID, limit budget) *batch {
	b := &batch{slots: map[gram]*[]slot{}, failed: map[tism.ID]error{}}
	x.eachMail(ctx, ids, limit.readers, func(i int, mail *io.SectionReader, err error) bool {
		var d digest
		if err == nil {
			d, err = newDigest(ctx, mail)
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		if err != nil {
			b.failed[ids[i]] = err
			return false
		}
		b.add(ids[i], d)
		limit.grams, limit.bytes = limit.grams-len(d.grams), limit.bytes-mail.Size()
		return limit.grams <= 0 || limit.bytes <= 0
	})
	return b
}

func (b *batch) add(id tism.ID, d digest) {
	for _, g := range d.grams {
		slots := b.slots[g]
		if slots == nil {
			slots = new([]slot)
			b.slots[g] = slots
		}
		*slots = append(*slots, slot(len(b.roll)))
	}
	b.roll, b.records = append(b.roll, id), append(b.records, d.record)
}

// commit stores a batch. A message that has meanwhile been removed, or indexed by
// another process, is dead in the new segment.
func (x Index) commit(ctx context.Context, b *batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	d := draft{roll: b.roll}
	for _, g := range slices.Sorted(maps.Keys(b.slots)) {
		d.add(g, *b.slots[g])
	}
	now := x.Now()
	return x.apply(func(tx *kv.Tx) {
		for id := range b.failed {
			if w, ok := waiting.Get(tx, id[:]); ok && w.due(now) {
				waiting.Put(tx, id[:], wait{Retry: now.Add(retryAfter)})
			}
		}
		latest, _ := counters.Get(tx, kv.Word("batch"))
		s := segment{First: latest + 1, Last: latest + 1}
		for i, id := range b.roll {
			if !waiting.Has(tx, id[:]) {
				s.Dead++
				continue
			}
			waiting.Delete(tx, id[:])
			b.records[i].Batch = s.First
			records.Pack(tx, id[:], b.records[i])
		}
		if s.Dead < len(b.roll) {
			counters.Put(tx, kv.Word("batch"), s.First)
			d.write(tx, s)
		}
	})
}
