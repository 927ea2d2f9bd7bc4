package ua

import (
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
	if err := a.catchUpAll(ctx); err != nil {
		return err
	}
	if err := a.tidy(); err != nil {
		return err
	}
	flush := &flushing{Agent: a}
	err := flush.run(ctx)
	if err == nil && flush.handed {
		// Posts to the user's own targets, and quick receipts, are here by now.
		if err = a.catchUp(ctx); err == nil {
			err = flush.hand(ctx)
		}
	}
	return err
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
		request, err := peek(a, session.SyncRequest)
		if err != nil {
			return nil, err
		}
		request.Refresh = refresh
		feed, err := wire.Sync.Call(ctx, a.home, request)
		if err != nil {
			return nil, err
		}
		var endpoints []string
		err = a.apply(func(s session) {
			s.TakeFeed(request, feed)
			s.KeepReports(feed)
			endpoints = s.Progress().Endpoints
		})
		if err != nil {
			return nil, err
		}
		a.home.learn(endpoints)
		a.compareClocks(feed.Now)
		for _, stale := range feed.Stale {
			t, _ := peek(a, func(s session) replica.Held { t, _ := s.Held(stale.Target); return t })
			a.warn(staleError(t, stale.Reason.Tamed()))
		}
		direct, more = append(direct, feed.Direct...), feed.More || len(request.Witnesses) == wire.MaxItems
	}
	if err := a.openAll(ctx); err != nil {
		return nil, err
	}
	return direct, a.repair(ctx)
}

func staleError(t replica.Held, err error) error {
	return fmt.Errorf("%q may be out of date: %w", t.Title.Name, err)
}

func (a *Agent) compareClocks(theirs tism.Time) {
	if a.self.CompareClocks(theirs).Abs() > target.MaxAhead {
		a.warn(fmt.Errorf("the clocks of this device and of %s are over ten minutes apart; set the one that is wrong", a.self.Domain()))
	}
}

// tidyEvery is also the age at which a stray file cannot be one that another
// process is still writing.
const tidyEvery = 24 * time.Hour

// tidy deletes what has expired by its owner's wish and, once a day, old
// receipts and the files that a crash left. Call it once the clocks have been compared.
func (a *Agent) tidy() error {
	return a.update(func(s session) error {
		if s.Expire(); s.Now.Sub(s.Progress().Tidied).Abs() < tidyEvery {
			return nil
		}
		s.Advance(func(p *replica.Progress) { p.Tidied = s.Now })
		s.Tidy()
		return a.bodies.Sweep(time.Now().Add(-tidyEvery), func(id tism.ID) bool { return s.HasTISM(id) || s.DB.Err() != nil })
	})
}
