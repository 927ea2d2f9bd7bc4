package keeper

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.org/ums/ta/directory"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

// Get returns the values that stand under a query, verified, in the order of their slots.
func (k *Keeper) Get(ctx context.Context, q record.Query) ([]record.Leased, error) {
	return k.config.Node.Get(ctx, q)
}

// latest returns what a slot has, be it a value, a removal or nothing.
func (k *Keeper) latest(ctx context.Context, slot record.Slot) (record.Record, error) {
	all, err := k.config.Node.Latest(ctx, record.Query{Key: slot.Key, Form: slot.Form, Signer: slot.Signer})
	for _, l := range all {
		if l.Record.Slot == slot {
			return l.Record, nil
		}
	}
	return record.Record{}, err
}

// Page is Get for a device, which takes the answer in parts.
func (k *Keeper) Page(ctx context.Context, q wire.RecordQuery) (page wire.RecordPage, err error) {
	if q.Form < record.Plain || q.Form > record.Signed {
		return page, wire.Invalid.Errorf("the directory has no %s", q.Form)
	}
	rest, held := k.answers.take(q)
	if !held {
		if rest, err = k.Get(ctx, q.Query); err != nil {
			return page, err
		}
	}
	page.Now = k.now()
	rest = slices.DeleteFunc(rest, func(l record.Leased) bool {
		return !l.Stands(page.Now) || q.After != nil && directory.CompareSlots(l.Record.Slot, q.After.Slot) <= 0
	})
	const envelope = 1536 // A record's keys, signatures and certificate are less.
	page.Records = wire.Fit(rest, func(l record.Leased) int64 { return int64(len(l.Record.Value)) + envelope })
	if sent := len(page.Records); sent < len(rest) {
		page.Next = &wire.RecordCursor{Slot: rest[sent-1].Record.Slot, Answer: record.NewNonce()}
		k.answers.hold(answer{q.Query, *page.Next, rest[sent:], time.Now()})
	}
	return page, nil
}

// answers has the rest of the latest few that took more than one page, so that the owners
// are not asked for the whole of one again for each page.
type answers struct {
	mu   sync.Mutex // guards held
	held []answer
}

type answer struct {
	query record.Query
	next  wire.RecordCursor
	rest  []record.Leased
	since time.Time
}

const (
	maxAnswers = 4
	answerLife = 10 * time.Second
)

func (a *answers) hold(latest answer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held = append(slices.Delete(a.held, 0, max(len(a.held)+1-maxAnswers, 0)), latest)
}

func (a *answers) take(q wire.RecordQuery) (rest []record.Leased, held bool) {
	a.drop(func(old answer) bool {
		wanted := q.After != nil && old.next == *q.After && old.query == q.Query
		if wanted {
			rest, held = old.rest, true
		}
		return wanted
	})
	return rest, held
}

func (a *answers) tidy() {
	a.drop(func(old answer) bool { return time.Since(old.since) > answerLife })
}

func (a *answers) drop(doomed func(answer) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held = slices.DeleteFunc(a.held, doomed)
}
