package ta

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/singleflight"

	"example.org/ums/replication"
	"example.org/ums/ta/store"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

const (
	// refreshWait is how long a sync waits for foreign homes. What takes longer
	// goes on, up to refreshLimit, and wakes the account's devices as it lands.
	refreshWait  = 5 * time.Second
	refreshLimit = 10 * time.Minute
	// maxStale bounds the excuses in one feed.
	maxStale = 32
	// pullsAtOnce bounds the lists being copied from one home, each of which it
	// can make take the memory of a whole difference.
	pullsAtOnce = 4
)

func (a *Agent) sync(ctx context.Context, from caller, request wire.SyncRequest) (wire.Feed, error) {
	if err := checkCount(len(request.Witnesses)); err != nil {
		return wire.Feed{}, err
	}
	var refreshed wire.Feed
	if request.Refresh && from.role == reader {
		readings, err := a.store.Foreign(from.device.Account)
		if err != nil {
			return wire.Feed{}, err
		}
		refreshed = a.refreshAll(ctx, readings)
	}
	feed, err := a.store.Feed(from.device, request)
	feed.Direct, feed.Stale, feed.Endpoints = refreshed.Direct, refreshed.Stale, a.Link().Endpoints
	if request.Refresh && from.role == reader {
		a.usedFeed(from)
	}
	return feed, err
}

// errNoCopy says that this agent keeps no copy of a list: its strategy wants
// none, or the cache is full.
var errNoCopy = errors.New("no copy of the list is kept here")

// refreshAll returns a feed with only Direct and Stale set.
func (a *Agent) refreshAll(ctx context.Context, readings []store.Reading) wire.Feed {
	ctx, cancel := context.WithTimeout(ctx, refreshWait)
	defer cancel()
	results := make([]<-chan singleflight.Result, len(readings))
	for i, reading := range readings {
		results[i] = a.refreshes.DoChan(reading.Charter.ID().String(), func() (any, error) { return nil, a.refresh(reading) })
	}
	var feed wire.Feed
	for i, reading := range readings {
		switch err := await(ctx, results[i], reading); {
		case errors.Is(err, errNoCopy):
			feed.Direct = append(feed.Direct, reading.Charter.ID())
		case err != nil && len(feed.Stale) < maxStale:
			feed.Stale = append(feed.Stale, wire.Stale{Target: reading.Charter.ID(), Reason: *wire.AsError(err).Tamed()})
		}
	}
	return feed
}

func await(ctx context.Context, done <-chan singleflight.Result, reading store.Reading) error {
	select {
	case result := <-done:
		return result.Err
	case <-ctx.Done():
		if len(done) > 0 {
			return (<-done).Err
		}
		return wire.Unavailable.Errorf("%s is slow to answer", reading.Charter.Policy.Home)
	}
}

func eventFor(reading store.Reading, occasion replication.Occasion) replication.Event {
	return replication.Event{Occasion: occasion, AtHome: reading.AtHome(), Readers: reading.Readers}
}

// refresh brings the cached copy of a foreign target up to date with its home.
func (a *Agent) refresh(reading store.Reading) error {
	ctx, cancel := context.WithTimeout(a.ctx, refreshLimit)
	defer cancel()
	charter, id := reading.Charter, reading.Charter.ID()
	latest, err := a.askCharter(ctx, wire.Place{Target: id, Home: charter.Policy.Home})
	if err == nil && latest.Policy.Supersedes(&charter.Policy) {
		charter = latest
		_, err = store.Do(a.store, store.Learn{Charter: &latest})
	}
	if err != nil || charter.Alive(a.now()) != nil {
		return err
	}
	switch actions := replication.OnList(charter.Policy.Strategy, eventFor(reading, replication.ListRequested)); {
	case !actions.Has(replication.FetchList):
		return nil
	case !actions.Has(replication.KeepList):
		return errNoCopy
	}
	return a.pull(ctx, charter, listingFor(reading))
}

// pull copies what the home's list has and the cached one lacks.
func (a *Agent) pull(ctx context.Context, charter target.Charter, listing wire.Listing) error {
	done, err := a.pulls.take(ctx, charter.Policy.Home, pullsAtOnce)
	if err != nil {
		return err
	}
	defer done()
	home, err := a.peers.Connect(ctx, charter.Policy.Home)
	if err != nil {
		return err
	}
	_, err = wire.Pull(ctx, home, listing, &charter.Descriptor, a.now(), a.store.List(listing.Target), func(items []target.Item) error {
		_, err := store.Do(a.store, store.Merge{Items: items})
		if noRoom(err) {
			return errNoCopy
		}
		return err
	})
	return err
}
