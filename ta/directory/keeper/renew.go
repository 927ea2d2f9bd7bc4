package keeper

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/ta/directory"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/recordbook"
	"example.org/ums/ta/store/records"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
)

const (
	// renewalsAtOnce is how many are under way at a time, of a round of up to roundSize.
	renewalsAtOnce = 16
	roundSize      = 128
	// maxPause is the longest wait after a failure.
	maxPause = 30 * time.Second
)

// Run carries out the orders that are due, until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for ctx.Err() == nil {
		k.answers.tidy()
		count, err := k.round(ctx)
		if err != nil && ctx.Err() == nil {
			k.config.Log.Error("cannot renew the directory's records", "error", err)
		}
		if count < roundSize || err != nil {
			select {
			case <-ctx.Done():
			case <-ticker.C:
			case <-k.news:
			}
		}
	}
}

func (k *Keeper) round(ctx context.Context) (int, error) {
	due, err := records.Read(k.config.Store, func(b recordbook.Book) ([]recordbook.Kept, error) { return b.DueOrders(roundSize), nil })
	if err != nil {
		return 0, err
	}
	var group errgroup.Group
	group.SetLimit(renewalsAtOnce)
	for _, kept := range due {
		group.Go(func() error {
			tried := k.renew(ctx, kept)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			_, err := store.Do(k.config.Store, records.SettleRecord(tried))
			return err
		})
	}
	return len(due), group.Wait()
}

// renew tries an order, and returns it with the time of the next try, or none if it is done with.
func (k *Keeper) renew(ctx context.Context, kept recordbook.Kept) recordbook.Kept {
	r, l := kept.Record, k.lease(kept.RecordOrder)
	switch now := l.Lease.From; {
	case r.Until.Passed(now):
		kept.Due = 0
		return kept
	case kept.Shared && kept.Expires != 0 && now.Sub(kept.Expires)+kept.TTL > record.MaxTTL:
		// A removal since the last renewal may have been forgotten. Its owner sees that it has lapsed.
		kept.Due = tism.MaxTime
		return kept
	}
	// It does not wait for its turn, which would hold up the other accounts' orders.
	_, err := store.Do(k.config.Store, records.ClaimRecord{Account: kept.Owner.Account(), Leased: l})
	if err == nil {
		err = k.send(ctx, kept.Owner.Account(), l)
	}
	replaced := errors.Is(err, directory.ErrReplaced)
	if replaced && kept.Owner.IsTopic() {
		// If that works, what is returned is of an order that has gone, and is ignored.
		replaced, err = false, errors.Join(err, k.outbid(ctx, kept))
	}
	switch {
	case replaced, err == nil && r.Removed:
		kept.Due = 0
	case err != nil:
		k.config.Log.Debug("a record of the directory is not renewed yet", "error", err)
		kept.Due = k.now().Add(min(time.Second<<min(kept.Failures, 5), maxPause))
		kept.Failures++
	case l.Lease.Expires == r.Until:
		kept.Expires, kept.Due, kept.Failures = r.Until, r.Until, 0
	default:
		kept.Expires, kept.Due, kept.Failures = l.Lease.Expires, halfway(l), 0
	}
	return kept
}
