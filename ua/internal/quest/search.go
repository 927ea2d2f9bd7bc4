package quest

import (
	"context"
	"fmt"
	"sync"

	"example.org/ums/tism/filter"
)

// MaxFound is the most that a source sends for a query, or for each change under a standing one.
const MaxFound = 10_000

// search is one run of [Source.Find]. It never waits for the asker, so a slow one
// holds nothing of the source's.
type search struct {
	done chan struct{}
	// matched has all that was found, new or not. It may be read once the stage is final.
	matched map[ID]bool

	mu    sync.Mutex // guards what follows
	found []Record
	stage Stage
}

// search starts looking for the records that are not in sent, which must not change meanwhile.
func (s *server) search(ctx context.Context, query filter.Filter, asker Handle, sent map[ID]bool) *search {
	r := &search{done: make(chan struct{}), matched: map[ID]bool{}}
	go func() {
		defer close(r.done)
		stage, fresh := Finished, 0
		for record := range s.source.Find(ctx, query) {
			if err := record.check(); err != nil {
				s.warn(fmt.Errorf("a record is left out of the answers: %w", err))
				continue
			}
			id := idOf(asker, record)
			if !sent[id] && !r.matched[id] {
				if fresh++; fresh > MaxFound {
					stage = CutShort
					break
				}
				r.add(Promised, record)
			}
			r.matched[id] = true
		}
		if ctx.Err() != nil {
			stage = CutShort
		}
		r.add(stage)
	}()
	return r
}

func (r *search) add(stage Stage, records ...Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.found, r.stage = append(r.found, records...), stage
}

// take returns what was found since the last call, and whether more may come.
func (r *search) take() ([]Record, Stage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.found
	r.found = nil
	return found, r.stage
}
