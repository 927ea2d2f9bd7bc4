package spread

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// spareWait is how long a reader waits for a neighbour that failed last time,
// when another has answered.
const spareWait = 500 * time.Millisecond

// maxMoves bounds the changes of home that one look-up follows.
const maxMoves = 3

var errSlow = errors.New("slow to answer")

// question is a look-up's visit to one neighbour.
type question struct {
	*attempt
	domain   keys.Domain
	doubtful bool
	since    time.Time
}

// LookUp is a reader's wish for the news of some targets. It asks every
// neighbour that has the list, and has an error for each target of which none
// could tell, and [ErrNoCopy] for each that is not kept here. What outlasts ctx goes on.
func (s *Spreader) LookUp(ctx context.Context, ids []target.ID) map[target.ID]error {
	results := map[target.ID]error{}
	s.locked(func() {
		for _, id := range ids {
			if c := s.circles[id]; c != nil {
				s.count(c)
			}
		}
	})
	// An answer may name other homes, which are then asked in their turn.
	for moves := 0; len(ids) > 0 && moves <= maxMoves; moves++ {
		ids = s.lookUp(ctx, ids, results)
	}
	return results
}

// lookUp returns the targets whose homes turned out to have changed.
func (s *Spreader) lookUp(ctx context.Context, ids []target.ID, results map[target.ID]error) (moved []target.ID) {
	questions, homes := map[*circle][]question{}, map[*circle][]keys.Domain{}
	s.locked(func() {
		for _, id := range ids {
			if c := s.circles[id]; c != nil {
				questions[c], homes[c] = s.ask(c), c.homes
			}
		}
	})
	for c, asked := range questions {
		results[c.id] = s.outcome(ctx, c.id, asked)
		s.locked(func() {
			if !slices.Equal(c.homes, homes[c]) {
				moved = append(moved, c.id)
			}
		})
	}
	return moved
}

func (s *Spreader) count(c *circle) {
	c.read = s.Clock()
	c.demand.Add(1, c.read)
	for _, t := range c.ties {
		t.lookUps++
	}
}

// ask starts the visits that a look-up takes, and returns them with the homes first.
func (s *Spreader) ask(c *circle) (questions []question) {
	if !c.keeper && !s.on(c, replication.ListRequested).Has(replication.FetchList) {
		return nil
	}
	for domain, t := range c.ties {
		questions = append(questions, question{s.atOnce(domain, c.id), domain, t.doubtful, time.Now()})
	}
	slices.SortFunc(questions, func(a, b question) int {
		return cmp.Compare(uint(slices.Index(c.homes, a.domain)), uint(slices.Index(c.homes, b.domain)))
	})
	return questions
}

// outcome waits for every neighbour that did well last time, since any one may
// hold entries back, and for the others only until one has answered.
func (s *Spreader) outcome(ctx context.Context, id target.ID, questions []question) error {
	var trouble error
	var answered bool
	s.locked(func() { answered = s.circles[id] != nil && s.circles[id].home })
	for _, doubtful := range []bool{false, true} {
		for _, q := range questions {
			if q.doubtful != doubtful {
				continue
			}
			err := q.hear(ctx, answered && doubtful)
			if errors.Is(err, errSlow) {
				s.locked(func() { s.tie(id, q.domain).doubtful = s.tie(id, q.domain).doubtful || !doubtful })
				err = wire.Unavailable.Errorf("%s is slow to answer", q.domain)
			}
			if errors.Is(err, ErrNoCopy) {
				return err
			}
			answered, trouble = answered || err == nil, cmp.Or(trouble, err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch c := s.circles[id]; {
	case c == nil || len(c.ties) == 0:
		return nil
	case !answered && trouble != nil:
		return trouble
	case !s.on(c, replication.ListRequested).Has(replication.KeepList):
		return ErrNoCopy
	}
	return nil
}

// hear waits for an answer, and only briefly if it can do without.
func (q question) hear(ctx context.Context, spare bool) error {
	if spare {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, q.since.Add(spareWait))
		defer cancel()
	}
	return q.wait(ctx)
}
