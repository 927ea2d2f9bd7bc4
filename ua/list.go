package ua

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// listPage is how many messages are read in one transaction, so that a slow
// consumer of a long list keeps nobody waiting.
const listPage = 500

// List yields the messages of a folder in the order in which they were sent:
// the latest last of them, or all if last is zero. An error ends the list.
func (a *Agent) List(folder Folder, last int) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		r := kv.Range{Limit: listPage}
		folder, err := consult(a, func(s *session) (Folder, error) {
			if last > 0 {
				if newest := s.shelved(folder, kv.Range{Backward: true, Limit: last + 1}); len(newest) > last {
					r.After = newest[last][:]
				}
			}
			return s.existingFolder(folder)
		})
		for count := 0; err == nil; {
			var page []Message
			page, err = view(a, func(s *session) ([]Message, error) { return s.showAll(s.shelved(folder, r), folder) })
			for _, m := range page {
				if count++; !yield(m, nil) || count == last {
					return
				}
				r.After = m.ID[:]
			}
			if err == nil && len(page) < listPage {
				return
			}
		}
		yield(Message{}, err)
	}
}

func (s *session) showAll(ids []tism.ID, in Folder) ([]Message, error) {
	shown := make([]Message, len(ids))
	for i, id := range ids {
		var err error
		if shown[i], err = s.show(id, in); err != nil {
			return nil, err
		}
	}
	return shown, nil
}

// Tail syncs, calls ready, and then calls each for every message that arrives in
// a folder, until ctx ends or each fails. It warns of outages and outlasts them.
func (a *Agent) Tail(ctx context.Context, folder Folder, ready func() error, each func(Message) error) error {
	var seen kv.Key
	return a.watch(ctx, func() (bool, error) {
		first := seen == nil
		fresh, err := consult(a, func(s *session) (fresh []Message, err error) {
			if folder, err = s.existingFolder(folder); err == nil && !first {
				fresh, err = s.showAll(s.arrivedIn(folder, seen), folder)
			}
			seen = numberKey(s.progress().Counter)
			return fresh, err
		})
		if err == nil && first {
			err = ready()
		}
		for _, m := range fresh {
			if err == nil {
				err = each(m)
			}
		}
		return false, err
	})
}

// arrivedIn returns a folder's messages that came after an arrival, in order.
func (s *session) arrivedIn(folder Folder, after kv.Key) []tism.ID {
	ids := slices.DeleteFunc(arrivals.Values(s.Tx, kv.Range{After: after}), func(id tism.ID) bool {
		return !shelves.Has(s.Tx, kv.Join(s.shelf(folder), id[:]))
	})
	slices.SortFunc(ids, tism.ID.Compare)
	return ids
}

// How long watch waits without a sign from the agent: a wake can be lost, and
// none comes for a foreign target or for a post that is still on this device.
const (
	pollEvery  = 10 * time.Second
	retryEvery = time.Second
)

// watch syncs whenever there may be news, and calls look after each try, until
// look is done or fails.
func (a *Agent) watch(ctx context.Context, look func() (done bool, err error)) error {
	for failures := 0; ; {
		wakes, died, err := a.home.news(ctx)
		if err == nil {
			err = a.Sync(ctx)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, wire.Denied):
			return err
		case err == nil:
			failures = 0
		default:
			if failures++; failures == 1 {
				a.warn(err)
			}
		}
		if done, err := look(); done || err != nil {
			return err
		}
		pause := pollEvery
		if waiting, _ := view(a, func(s *session) (bool, error) { return unsent.Any(s.Tx, nil), nil }); waiting {
			pause = 2 * retryEvery
		}
		if failures > 0 {
			wakes, died, pause = nil, nil, min(time.Duration(failures)*retryEvery/4, pollEvery)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-wakes:
		case <-died:
		case <-time.After(pause):
		}
	}
}
