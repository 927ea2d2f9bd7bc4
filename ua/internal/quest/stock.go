package quest

import (
	"context"
	"iter"
	"maps"
	"sync"

	"example.org/ums/tism/filter"
)

// Stock is a [Source] of records in memory. The zero value is empty and ready to use.
type Stock struct {
	mu      sync.Mutex     // guards what follows
	records []filter.Attrs // only appended to
	summary filter.Summary
	changed chan struct{}
}

// Add puts in all of the records or, if one is past the bounds of attributes, none.
func (s *Stock) Add(records ...filter.Attrs) error {
	for _, attrs := range records {
		if err := attrs.Check(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, attrs := range records {
		s.records = append(s.records, maps.Clone(attrs))
		s.summary.Add(attrs)
	}
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
	return nil
}

// Offers implements [Source].
func (s *Stock) Offers() []filter.Filter {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.summary.Offers()
}

// Find implements [Source].
func (s *Stock) Find(ctx context.Context, query filter.Filter) iter.Seq[Record] {
	s.mu.Lock()
	records := s.records
	s.mu.Unlock()
	return func(yield func(Record) bool) {
		for _, attrs := range records {
			if ctx.Err() != nil || query.Match(attrs) && !yield(Record{Attrs: attrs}) {
				return
			}
		}
	}
}

// Changed implements [Source].
func (s *Stock) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}
