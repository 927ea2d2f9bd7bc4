package ta

import (
	"context"
	"errors"
	"time"

	"example.org/ums/replication"
	"example.org/ums/ta/spread"
	"example.org/ums/ta/store/reading"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

const (
	// refreshWait is how long a sync waits for other agents. What takes longer
	// goes on, and wakes the account's devices as it lands.
	refreshWait = 5 * time.Second
	// maxStale bounds the excuses in one feed.
	maxStale = 32
	// maxDirectHomes bounds the homes that one feed names, over all its targets.
	maxDirectHomes = 256
)

func (a *Agent) sync(ctx context.Context, from caller, request wire.SyncRequest) (wire.Feed, error) {
	if err := checkCount(max(len(request.Witnesses), len(request.Except))); err != nil {
		return wire.Feed{}, err
	}
	var refreshed wire.Feed
	if request.Refresh && from.role == reader {
		ids, err := reading.Followed(a.store, from.device.Account)
		if err != nil {
			return wire.Feed{}, err
		}
		refreshed = a.refresh(ctx, ids)
	}
	feed, err := reading.Feed(a.store, from.device, request)
	feed.Direct, feed.Stale, feed.Endpoints = refreshed.Direct, refreshed.Stale, a.Link().Endpoints
	if request.Refresh && from.role == reader {
		a.usedFeed(from)
	}
	feed.Notes = from.role == reader && !feed.More && a.notes.Synced(from.device.Account)
	return feed, err
}

// refresh returns a feed with only Direct and Stale set.
func (a *Agent) refresh(ctx context.Context, ids []target.ID) (feed wire.Feed) {
	ctx, cancel := context.WithTimeout(ctx, refreshWait)
	defer cancel()
	results, named := a.spread.LookUp(ctx, ids), 0
	for _, id := range ids {
		switch err := results[id]; {
		case errors.Is(err, spread.ErrNoCopy):
			direct := wire.Direct{Target: id}
			if homes := a.spread.Answering(id); named+len(homes) <= maxDirectHomes {
				direct.Homes, named = homes, named+len(homes)
			}
			feed.Direct = append(feed.Direct, direct)
		case err != nil && len(feed.Stale) < maxStale:
			feed.Stale = append(feed.Stale, wire.Stale{Target: id, Reason: *wire.AsError(err).Tamed()})
		}
	}
	return feed
}

func eventFor(reading tables.Reading, occasion replication.Occasion) replication.Event {
	return replication.Event{Occasion: occasion, AtHome: reading.Kept(), Readers: reading.Readers}
}
