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
	standing standing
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
	ids = s.askStandIns(ctx, ids)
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
		if domain != c.standIn() && !slices.Contains(c.rumoured, domain) {
			questions = append(questions, question{s.atOnce(domain, c.id), domain, t.standing, time.Now()})
		}
	}
	slices.SortFunc(questions, func(a, b question) int {
		return cmp.Compare(uint(slices.Index(c.homes, a.domain)), uint(slices.Index(c.homes, b.domain)))
	})
	s.chooseLead(c, questions)
	return questions
}

// chooseLead has the selection model say which home the news is to come from.
// A lead that is still at work stays, so that no two pulls wait for each other.
func (s *Spreader) chooseLead(c *circle, questions []question) {
	if c.lead.attempt != nil && !c.lead.ended() && s.tie(c.id, c.lead.domain).standing == sound {
		return
	}
	c.lead = question{}
	if homes := s.answering(c); len(homes) > 0 {
		c.lead = questions[slices.IndexFunc(questions, func(q question) bool { return q.domain == homes[0] })]
	}
}

// Answering returns those of a target's homes that did well last time, the best
// first. With one home there is nothing to choose, and it returns none.
func (s *Spreader) Answering(id target.ID) []keys.Domain {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.circles[id]; c != nil && len(c.homes) > 1 {
		return s.answering(c)
	}
	return nil
}

func (s *Spreader) answering(c *circle) []keys.Domain {
	homes := slices.DeleteFunc(slices.Clone(c.homes), func(d keys.Domain) bool { return c.ties[d] == nil || c.ties[d].standing != sound })
	return s.Peers.Rank(homes, 0)
}

// outcome waits for every neighbour that did well last time, since any one may
// hold entries back, and for the others only until one has answered.
func (s *Spreader) outcome(ctx context.Context, id target.ID, questions []question) error {
	var trouble error
	var answered bool
	s.locked(func() { answered = s.circles[id] != nil && s.circles[id].home })
	for _, standing := range []standing{sound, doubtful, silent} {
		for _, q := range questions {
			if q.standing != standing {
				continue
			}
			err := q.hear(ctx, answered)
			if errors.Is(err, errSlow) {
				s.locked(func() {
					if !q.ended() {
						s.tie(id, q.domain).standing = min(standing+1, silent)
					}
				})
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

// hear waits for an answer. Once another has come, a doubtful neighbour is waited
// for only briefly, and a silent one not at all.
func (q question) hear(ctx context.Context, answered bool) error {
	if answered && q.standing != sound {
		until := q.since
		if q.standing == doubtful {
			until = until.Add(spareWait)
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, until)
		defer cancel()
	}
	return q.wait(ctx)
}
