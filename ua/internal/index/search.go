package index

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/ctxio"
)

// checkPage is how many records are read in one transaction.
const checkPage = 1000

// Search is a search under way. It knows which messages may match, and reads them
// only when asked.
type Search struct {
	index Index
	terms []term
	// leads has, for each candidate, a lead for each term.
	leads map[tism.ID][]lead
}

// Search starts a search for the messages that meet every query. It first indexes
// the waiting messages that choose lets through, and warns of any that cannot be
// read. choose is given them in order, outside any transaction.
func (x Index) Search(ctx context.Context, queries []Query, choose func([]tism.ID) ([]tism.ID, error)) (*Search, error) {
	s := &Search{index: x, leads: map[tism.ID][]lead{}}
	for _, q := range queries {
		if t := newTerm(q); !t.trivial() {
			s.terms = append(s.terms, t)
		}
	}
	if len(s.terms) == 0 {
		return s, x.peek(func(tx *kv.Tx) {
			for _, key := range append(records.Keys(tx, kv.Range{}), waiting.Keys(tx, kv.Range{})...) {
				s.leads[tism.ID(key)] = []lead{}
			}
		})
	}
	unreadable, err := x.catchUp(ctx, choose)
	if err != nil {
		return nil, err
	}
	return s, x.View(func(tx *kv.Tx) error {
		for _, seg := range segments.Scan(tx, kv.Range{}) {
			if err := ctx.Err(); err != nil {
				return err
			}
			s.takeLeads(seg.open(tx))
		}
		for _, key := range waiting.Keys(tx, kv.Range{}) {
			if id := tism.ID(key); unreadable[id] == nil || errors.Is(unreadable[id], ErrExcerpt) {
				s.leads[id] = s.each(func(i int) lead { return s.terms[i].blind() })
			}
		}
		return nil
	})
}

func (s *Search) each(leadOf func(term int) lead) []lead {
	leads := make([]lead, len(s.terms))
	for i := range leads {
		leads[i] = leadOf(i)
	}
	return leads
}

func (s *Search) takeLeads(r *reader) {
	var byTerm [][]lead
	for _, t := range s.terms {
		byTerm = append(byTerm, t.leadsIn(r))
	}
	for i := range slot(r.Slots) {
		if slices.ContainsFunc(byTerm, func(leads []lead) bool { return leads[i] == 0 }) {
			continue
		}
		if id := r.id(i); r.Dead == 0 || r.holds(id) {
			s.leads[id] = s.each(func(term int) lead { return byTerm[term][i] })
		}
	}
}

// Candidates returns, in order, the messages that may match. No other does.
func (s *Search) Candidates() []tism.ID {
	return slices.SortedFunc(maps.Keys(s.leads), tism.ID.Compare)
}

// Matching returns those of ids that match, in the same order. It warns of any
// that cannot be read, and leaves them out.
func (s *Search) Matching(ctx context.Context, ids []tism.ID) ([]tism.ID, error) {
	var candidates, matching []tism.ID
	for _, id := range ids {
		if s.leads[id] != nil {
			candidates = append(candidates, id)
		}
	}
	for page := range slices.Chunk(candidates, checkPage) {
		if err := s.index.peek(func(tx *kv.Tx) { s.settle(tx, page) }); err != nil {
			return nil, err
		}
		matches, failures := s.check(ctx, page)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := s.index.warnOf(failures); err != nil {
			return nil, err
		}
		matching = append(matching, matches...)
	}
	return matching, nil
}

// settle learns from their records what it can of some messages' headers.
func (s *Search) settle(tx *kv.Tx, ids []tism.ID) {
	for _, id := range ids {
		leads := s.leads[id]
		if !slices.ContainsFunc(leads, func(l lead) bool { return l&(maybeInHeader|found) == maybeInHeader }) {
			continue
		}
		if r, ok := records.Get(tx, id[:]); ok {
			s.leads[id] = s.each(func(i int) lead { return s.terms[i].settle(leads[i], r) })
		}
	}
}

// check reads the messages that are still in doubt.
func (s *Search) check(ctx context.Context, ids []tism.ID) (matching []tism.ID, failures map[tism.ID]error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id tism.ID) bool { return slices.Contains(s.leads[id], 0) })
	doubtful := slices.DeleteFunc(slices.Clone(ids), func(id tism.ID) bool {
		return !slices.ContainsFunc(s.leads[id], func(l lead) bool { return l&found == 0 })
	})
	var mu sync.Mutex // guards misses and failures
	misses, failures := map[tism.ID]bool{}, map[tism.ID]error{}
	s.index.eachMail(ctx, doubtful, maxReaders, func(i int, mail *io.SectionReader, err error) bool {
		id, matches := doubtful[i], false
		if err == nil || errors.Is(err, ErrExcerpt) {
			matches, err = scan(ctxio.Reader(ctx, mail), s.terms, s.leads[id])
		}
		mu.Lock()
		defer mu.Unlock()
		if misses[id] = !matches; err != nil {
			failures[id] = err
		}
		return false
	})
	return slices.DeleteFunc(ids, func(id tism.ID) bool { return misses[id] }), failures
}

// warnOf gives one warning for messages that could not be read, unless that was
// because they had been removed.
func (x Index) warnOf(failures map[tism.ID]error) error {
	if len(failures) == 0 {
		return nil
	}
	ids := slices.SortedFunc(maps.Keys(failures), tism.ID.Compare)
	if ids = slices.DeleteFunc(ids, func(id tism.ID) bool { return errors.Is(failures[id], ErrExcerpt) }); len(ids) < len(failures) {
		x.Warn(fmt.Errorf("large posts that you have not read (%d) were searched only by subject, author and first words", len(failures)-len(ids)))
	}
	err := x.peek(func(tx *kv.Tx) {
		ids = slices.DeleteFunc(ids, func(id tism.ID) bool { return !records.Has(tx, id[:]) && !waiting.Has(tx, id[:]) })
	})
	if len(ids) == 1 {
		x.Warn(fmt.Errorf("message %.10s was not searched: %w", ids[0], failures[ids[0]]))
	} else if len(ids) > 1 {
		x.Warn(fmt.Errorf("%d messages were not searched, such as %.10s: %w", len(ids), ids[0], failures[ids[0]]))
	}
	return err
}
