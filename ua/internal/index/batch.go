package index

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

// retryAfter is how long Step leaves a message alone that it could not read.
const retryAfter = 10 * time.Minute

// budget is where a batch stops taking messages.
type budget struct {
	messages, grams int
	bytes           int64
}

// A step is short, since other work may wait for it. A search would rather make
// few commits.
var (
	stepBudget   = budget{messages: 64, grams: 1 << 17, bytes: 2 << 20}
	searchBudget = budget{messages: 512, grams: 1 << 20, bytes: 32 << 20}
)

// batch is messages on their way into a new segment.
type batch struct {
	mu      sync.Mutex // guards all of it, until it has been read
	left    budget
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
			if w.Retry <= now || w.Retry > now.Add(retryAfter) {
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

// read digests the first of ids, as far as the budget goes.
func (x Index) read(ctx context.Context, ids []tism.ID, limit budget) *batch {
	b := &batch{left: limit, slots: map[gram]*[]slot{}, failed: map[tism.ID]error{}}
	var group errgroup.Group
	group.SetLimit(readers())
	for _, id := range ids {
		if ctx.Err() != nil || !b.admit() {
			break
		}
		group.Go(func() error {
			var d digest
			mail, err := x.Mail(ctx, id)
			if err == nil {
				b.spend(mail.Size())
				d, err = newDigest(ctx, mail)
			}
			b.add(id, d, err)
			return nil
		})
	}
	_ = group.Wait() // failures are in the batch
	return b
}

// admit reports whether there is room for another message, and takes it.
func (b *batch) admit() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.left.messages--
	return b.left.messages >= 0 && b.left.grams > 0 && b.left.bytes > 0
}

func (b *batch) spend(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.left.bytes -= bytes
}

func (b *batch) add(id tism.ID, d digest, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil {
		b.failed[id] = err
		return
	}
	for _, g := range d.grams {
		slots := b.slots[g]
		if slots == nil {
			slots = new([]slot)
			b.slots[g] = slots
		}
		*slots = append(*slots, slot(len(b.roll)))
	}
	b.roll, b.records = append(b.roll, id), append(b.records, d.record)
	b.left.grams -= len(d.grams)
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
			if waiting.Has(tx, id[:]) {
				waiting.Put(tx, id[:], wait{Retry: now.Add(retryAfter)})
			}
		}
		latest, _ := counters.Get(tx, kv.Word("batch"))
		s := segment{First: latest + 1, Last: latest + 1, Made: now}
		for i, id := range b.roll {
			if !waiting.Has(tx, id[:]) {
				s.Dead++
				continue
			}
			waiting.Delete(tx, id[:])
			b.records[i].Batch = s.First
			records.Put(tx, id[:], b.records[i])
		}
		if s.Dead < len(b.roll) {
			counters.Put(tx, kv.Word("batch"), s.First)
			d.write(tx, s)
		}
	})
}
