package ua

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/replica"
)

// Sync catches up with the target agent, and hands it whatever this device has
// for it. What was received stays, even if a later step fails.
func (a *Agent) Sync(ctx context.Context) error {
	err := a.catchUpAll(ctx)
	flush := &flushing{Agent: a}
	if err == nil {
		err = flush.run(ctx)
	}
	if err == nil && flush.handed {
		// Posts to the user's own targets, and quick receipts, are here by now.
		if err = a.catchUp(ctx); err == nil {
			err = flush.hand(ctx)
		}
	}
	return cmp.Or(err, a.tidy())
}

// catchUp takes in all that the agent has at hand.
func (a *Agent) catchUp(ctx context.Context) error {
	_, err := a.readFeed(ctx, false)
	return err
}

// readFeed stores every page of the feed, and then opens what came. With
// refresh, the agent first asks the homes of foreign targets, and the result
// names those that the feed does not carry.
func (a *Agent) readFeed(ctx context.Context, refresh bool) (direct []target.ID, err error) {
	for more := true; more; refresh = false {
		from, err := peek(a, session.Progress)
		if err != nil {
			return nil, err
		}
		feed, err := wire.Sync.Call(ctx, a.home, wire.SyncRequest{Cursor: from.Cursor, Witness: from.Witness, Refresh: refresh})
		if err != nil {
			return nil, err
		}
		var endpoints []string
		err = a.record(func(s session) {
			s.TakeFeed(feed, from.Cursor)
			s.KeepReports(feed)
			endpoints = s.Progress().Endpoints
		})
		if err != nil {
			return nil, err
		}
		a.home.learn(endpoints)
		for _, stale := range feed.Stale {
			t, _ := peek(a, func(s session) replica.Held { t, _ := s.Held(stale.Target); return t })
			a.warn(staleError(t, stale.Reason.Tamed()))
		}
		direct, more = append(direct, feed.Direct...), feed.More
	}
	if err := a.openAll(ctx); err != nil {
		return nil, err
	}
	return direct, a.repair(ctx)
}

func staleError(t replica.Held, err error) error {
	return fmt.Errorf("%q may be out of date: %w", t.Title.Name, err)
}

const (
	// tidyEvery is also the age at which a stray file cannot be one that
	// another process is still writing.
	tidyEvery = 24 * time.Hour
	// keepSettled is how long the outbox shows what was delivered or failed.
	keepSettled = 30 * 24 * time.Hour
)

// tidy deletes what has expired by its owner's wish and, once a day, old
// receipts and the files that a crash left.
func (a *Agent) tidy() error {
	return a.update(func(s session) error {
		if s.Expire(); s.Now.Sub(s.Progress().Tidied) < tidyEvery {
			return nil
		}
		s.Advance(func(p *replica.Progress) { p.Tidied = s.Now })
		s.ForgetSettled(s.Now.Add(-keepSettled))
		return a.bodies.Sweep(time.Now().Add(-tidyEvery), func(id tism.ID) bool { return s.HasTISM(id) || s.Err() != nil })
	})
}
