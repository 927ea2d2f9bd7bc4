package homes

import (
	"context"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

const (
	// secondOpinion is how long the other homes are waited for once one has
	// answered, if a copy here will go on to hear from them all.
	secondOpinion = 500 * time.Millisecond
	// maxAsked bounds the agents that one search asks, however often a target has moved.
	maxAsked = 3 * (target.MaxMirrors + 1)
)

// description is an agent's answer to a search.
type description struct {
	from    keys.Domain
	charter target.Charter
	err     error
}

// search is one look for a target's charter.
type search struct {
	*Steward
	id      target.ID
	answers chan description // with room for all
	asked   map[keys.Domain]bool
	waiting int
	best    *target.Charter
}

// Find returns the newest charter of a target that this agent or the homes have.
// It asks all that it knows of at once, and those whom their charters name, so any
// one of them that is up leads to a target that has moved. It fails if none answers.
// With no copy here it hears everyone out, since the quickest may replay an old
// policy that hides the honest homes.
func (s *Steward) Find(ctx context.Context, place wire.Place) (target.Charter, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	q := &search{Steward: s, id: place.Target, answers: make(chan description, maxAsked), asked: map[keys.Domain]bool{s.Domain: true}}
	q.ask(ctx, append([]keys.Domain{place.Home}, place.Mirrors...))
	answered := false
	t, absent := s.Store.Target(place.Target)
	if absent == nil {
		q.consider(ctx, &t.Charter)
		answered = t.Left
	}
	var trouble error = wire.NotFound.Errorf("there is no such target at %s", s.Domain)
	var enough <-chan time.Time
	for ; q.waiting > 0; q.waiting-- {
		select {
		case <-enough:
			return *q.best, nil
		case d := <-q.answers:
			if d.err != nil {
				if wire.Final(trouble) {
					trouble = d.err // It is final only if everyone's is.
				}
				continue
			}
			q.consider(ctx, &d.charter)
			if answered = true; absent == nil && enough == nil && slices.Contains(q.best.Policy.Homes(), d.from) {
				enough = time.After(secondOpinion)
			}
		}
	}
	if !answered {
		return target.Charter{}, trouble
	}
	return *q.best, nil
}

func (q *search) consider(ctx context.Context, c *target.Charter) {
	if q.best == nil || c.Policy.Supersedes(&q.best.Policy) {
		q.best = c
		q.ask(ctx, c.Policy.Homes())
	}
}

func (q *search) ask(ctx context.Context, homes []keys.Domain) {
	for _, home := range homes {
		if q.asked[home] || len(q.asked) > maxAsked {
			continue
		}
		q.asked[home] = true
		q.waiting++
		go func() {
			charter, err := peers.Ask(ctx, q.Peers, home, wire.Describe, wire.Place{Target: q.id, Home: home})
			// This agent would not be asking if it were the target's one home.
			if err == nil && (charter.ID() != q.id || charter.Verify() != nil || slices.Equal(charter.Policy.Homes(), []keys.Domain{q.Domain})) {
				err = wire.Unavailable.Errorf("%s gave a false description of the target", home)
			}
			q.answers <- description{home, charter, err}
		}()
	}
}
