package ua

import (
	"context"
	"errors"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
)

// load is deliveries that go in one request.
type load struct {
	deliveries []delivery
	posts      []wire.Post
}

// halve splits a load between two of its messages, if it has more than one.
func (l load) halve() (left, right load, ok bool) {
	var starts []int
	for i := 1; i < len(l.deliveries); i++ {
		if l.deliveries[i].Message != l.deliveries[i-1].Message {
			starts = append(starts, i)
		}
	}
	if len(starts) == 0 {
		return load{}, load{}, false
	}
	at := starts[len(starts)/2]
	return load{l.deliveries[:at], l.posts[:at]}, load{l.deliveries[at:], l.posts[at:]}, true
}

// hand does the chores, and then submits each delivery that has its entry.
func (a *Agent) hand(ctx context.Context, mode flushMode) (bool, error) {
	if err := a.doChores(ctx); err != nil {
		return false, err
	}
	took := false
	for after := kv.Key(nil); ; {
		next, err := view(a, func(s *session) (load, error) { return s.nextLoad(after), nil })
		if err != nil || len(next.posts) == 0 {
			return took, err
		}
		after = next.deliveries[len(next.deliveries)-1].key()
		taken, err := a.submit(ctx, next, mode)
		if took = took || taken; err != nil {
			return took, err
		}
	}
}

// nextLoad gathers small messages, or the deliveries of one large one.
func (s *session) nextLoad(after kv.Key) load {
	var next load
	var budget wire.Budget
	for key := range unsent.Scan(s.Tx, kv.Range{After: after}) {
		d, _ := deliveries.Get(s.Tx, key)
		if d.Entry == nil {
			continue
		}
		post := s.asPost(d)
		other := len(next.posts) > 0 && next.deliveries[0].Message != d.Message
		if other && (isLarge(post.Item) || isLarge(next.posts[0].Item)) || !budget.Take(post.Weight()) {
			break
		}
		next.deliveries, next.posts = append(next.deliveries, d), append(next.posts, post)
	}
	return next
}

// submit fails only if the agent cannot be talked to. Its refusal of a load is
// recorded with the deliveries at fault, and does not hold up any others.
func (a *Agent) submit(ctx context.Context, l load, mode flushMode) (bool, error) {
	submitted, err := wire.Submit.Call(ctx, a.home, l.posts)
	if errors.Is(err, wire.NeedBody) && isLarge(l.posts[0].Item) {
		if mode != uploader {
			lock := a.uploadLock()
			if free, err := lock.TryLock(); !free {
				return false, err
			}
			defer lock.Close()
		}
		if err = a.upload(ctx, l.posts[0].Item.TISM); err == nil {
			submitted, err = wire.Submit.Call(ctx, a.home, l.posts)
		}
	}
	if err == nil {
		return true, a.update(func(s *session) error { return s.submitted(l, submitted) })
	}
	if _, answered := errors.AsType[*wire.Error](err); !answered || errors.Is(err, wire.Denied) {
		return false, err
	}
	if left, right, ok := l.halve(); ok {
		first, err := a.submit(ctx, left, mode)
		if err != nil {
			return first, err
		}
		second, err := a.submit(ctx, right, mode)
		return first || second, err
	}
	refusal := err
	return false, a.update(func(s *session) error {
		for _, was := range l.deliveries {
			if d, _ := deliveries.Get(s.Tx, was.key()); d.Status == wire.Local {
				s.holdBack(d, refusal)
			}
		}
		return nil
	})
}

func (s *session) submitted(l load, reply wire.Submitted) error {
	s.witness(reply.Witness)
	outcomes := reply.Outcomes
	for _, d := range l.deliveries {
		outcome := wire.Outcome{Status: wire.Delivered}
		if !d.Own {
			if len(outcomes) == 0 || outcomes[0].Entry != d.EntryID {
				return errors.New("the server's answer does not fit the posts")
			}
			outcome, outcomes = outcomes[0], outcomes[1:]
		}
		if deliveries.Has(s.Tx, d.key()) {
			s.takeOutcome(d.note, outcome)
		}
	}
	return nil
}
