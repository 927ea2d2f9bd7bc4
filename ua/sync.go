package ua

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// Sync catches up with the target agent, and hands it whatever this device has
// for it. What was received stays, even if a later step fails.
func (a *Agent) Sync(ctx context.Context) error {
	if err := a.catchUp(ctx, true); err != nil {
		return err
	}
	sent, err := a.flush(ctx, background)
	if err == nil && sent {
		// Posts to the user's own targets, and quick receipts, are here by now.
		if err = a.catchUp(ctx, false); err == nil {
			_, err = a.flush(ctx, background)
		}
	}
	return cmp.Or(err, a.tidy())
}

// catchUp takes in all that the agent has. With refresh, it has the agent ask
// the homes of foreign targets first.
func (a *Agent) catchUp(ctx context.Context, refresh bool) error {
	direct, err := a.readFeed(ctx, refresh)
	if err != nil {
		return err
	}
	if err := a.openAll(ctx); err != nil {
		return err
	}
	if err := a.repair(ctx); err != nil || !refresh || a.SendOnly() {
		return err
	}
	if err := a.readFollowed(ctx, direct); err != nil {
		return err
	}
	return a.openAll(ctx)
}

// readFeed stores every page of the feed, unopened. It returns the targets that
// the feed does not carry.
func (a *Agent) readFeed(ctx context.Context, refresh bool) ([]target.ID, error) {
	var direct []target.ID
	for {
		from, err := view(a, func(s *session) (progress, error) { return s.progress(), nil })
		if err != nil {
			return nil, err
		}
		feed, err := wire.Sync.Call(ctx, a.home, wire.SyncRequest{Cursor: from.Cursor, Witness: from.Witness, Refresh: refresh})
		if err != nil {
			return nil, err
		}
		var learned []string
		err = a.update(func(s *session) error {
			s.takeFeed(feed, from.Cursor)
			learned = s.progress().Endpoints
			return nil
		})
		if err != nil {
			return nil, err
		}
		a.home.learn(learned)
		a.warnStale(feed.Stale)
		if direct, refresh = append(direct, feed.Direct...), false; !feed.More {
			return direct, nil
		}
	}
}

// takeFeed may be given a page that another process has stored already, or has
// since passed. Storing it again does no harm.
func (s *session) takeFeed(feed wire.Feed, from wire.Cursor) {
	for _, event := range feed.Events {
		switch {
		case event.Item != nil:
			s.takeItem(*event.Item)
		case event.Charter != nil && event.Charter.Verify() == nil:
			s.keepCharter(*event.Charter)
		case event.Outcome != nil:
			if old, _ := reports.Get(s.Tx, event.Outcome.Entry[:]); old.Time <= event.Outcome.Time {
				reports.Put(s.Tx, event.Outcome.Entry[:], *event.Outcome)
			}
		case event.Followed != nil:
			behind.Put(s.Tx, event.Followed[:], kv.Mark{})
		}
	}
	p := s.progress()
	switch {
	case feed.Diverged:
		s.advance(func(p *progress) { p.Cursor, p.Witness, p.Repair = feed.Cursor, wire.Cursor{}, true })
	case feed.Cursor.Seq > p.Cursor.Seq && from.Seq <= p.Cursor.Seq && (from == p.Cursor || !p.Repair):
		s.advance(func(p *progress) { p.Cursor = feed.Cursor })
	}
	named := s.agent.ring.Agent
	if named.Endpoints = feed.Endpoints; !slices.Equal(p.Endpoints, feed.Endpoints) && named.Check() == nil {
		s.advance(func(p *progress) { p.Endpoints = feed.Endpoints })
	}
}

// takeItem sets an item aside until it is opened. Removals go first in each
// target, so that nothing is shown only to be taken away.
func (s *session) takeItem(item target.Item) {
	t, id, rank := item.Entry.Target, item.Entry.ID(), byte(0)
	if item.Entry.Pointer != nil {
		rank = 1
	}
	if !entries.Has(s.Tx, entryKey(t, id)) {
		unopened.Put(s.Tx, kv.Join(t[:], []byte{rank}, id[:]), item)
	}
}

func (s *session) keepCharter(charter target.Charter) {
	id := charter.ID()
	if old, ok := charters.Get(s.Tx, id[:]); !ok || charter.Policy.Supersedes(&old.Policy) {
		charters.Put(s.Tx, id[:], charter)
	}
}

func (a *Agent) warnStale(stale []wire.Stale) {
	for _, each := range stale {
		name, _ := view(a, func(s *session) (string, error) { return s.title(each.Target).Name, nil })
		a.warn(staleError(name, each.Reason.Tamed()))
	}
}

func staleError(name string, err error) error {
	return fmt.Errorf("%q may be out of date: %w", name, err)
}
