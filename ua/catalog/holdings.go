// Package catalog has the sources that `ums offer` answers from: a [Table] of
// records in CSV or JSON Lines, and a [Folder] of files.
//
// Open one, hand it to the agent's Offer, and close it afterwards. While it is
// open it follows the changes on disk.
package catalog

import (
	"context"
	"iter"
	"reflect"
	"slices"
	"sync"
	"time"

	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/quest"
)

// holdings is the part of a source that queries see. Its records are replaced
// whole, so a query never sees half of a change.
type holdings struct {
	mu      sync.Mutex // guards what follows
	records []quest.Record
	offers  []filter.Filter
	changed chan struct{}

	// stop ends the goroutine of follow, and waits for it.
	stop func()
}

func (h *holdings) replace(records []quest.Record) {
	if reflect.DeepEqual(records, h.all()) {
		return
	}
	var summary filter.Summary
	for _, r := range records {
		summary.Add(r.Attrs)
	}
	offers := summary.Offers()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.records, h.offers = records, offers
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
}

func (h *holdings) all() []quest.Record {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.records
}

// Len counts the records.
func (h *holdings) Len() int { return len(h.all()) }

// Offers returns the filters by which queries find the records.
func (h *holdings) Offers() []filter.Filter {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.offers)
}

// Find yields the records that match a query, until ctx ends. They must not be changed.
func (h *holdings) Find(ctx context.Context, query filter.Filter) iter.Seq[quest.Record] {
	return func(yield func(quest.Record) bool) {
		for _, r := range h.all() {
			if ctx.Err() != nil || query.Match(r.Attrs) && !yield(r) {
				return
			}
		}
	}
}

// Changed returns a channel that is closed when the records next change.
func (h *holdings) Changed() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.changed == nil {
		h.changed = make(chan struct{})
	}
	return h.changed
}

// The pause between looks at the disk grows with the time that one takes.
const (
	shortestPause = 300 * time.Millisecond
	longestPause  = time.Minute
	idleShare     = 20
)

// follow calls look again and again, until stop is called.
func (h *holdings) follow(look func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var looking sync.WaitGroup
	h.stop = func() { cancel(); looking.Wait() }
	looking.Go(func() {
		for pause := shortestPause; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			began := time.Now()
			look(ctx)
			pause = min(max(shortestPause, idleShare*time.Since(began)), longestPause)
		}
	})
}
