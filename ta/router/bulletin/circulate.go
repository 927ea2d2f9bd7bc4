package bulletin

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/bulletinbook"
	"example.org/ums/ta/store/public"
	"example.org/ums/ta/wire"
)

const (
	// How fast one neighbour's announcements are taken in. The rest wait in its log.
	perSecond = 500
	atOnce    = 4 * wire.MaxItems
	// retryAfter is the pause after a failure.
	retryAfter = time.Second
)

// Escort gives a neighbour all of the log that it lacks, until ctx ends.
func (b *Board) Escort(ctx context.Context, neighbour keys.Domain) {
	for {
		err := b.supply(ctx, neighbour)
		if ctx.Err() == nil {
			b.config.Log.Debug("cannot pass announcements on; trying again", "to", neighbour, "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryAfter):
		}
	}
}

// supply asks how far the neighbour has come, and goes on from there until it fails.
func (b *Board) supply(ctx context.Context, neighbour keys.Domain) error {
	taken, err := b.give(ctx, neighbour, wire.Circulation{})
	for read := taken; err == nil; {
		grown := b.grown.next()
		var page bulletinbook.Page
		if page, err = b.page(read); err != nil {
			break
		}
		stretch := b.stretch(page, neighbour)
		if read, stretch.After = page.Next, taken; len(stretch.Circulars)+len(stretch.Withdrawals) > 0 {
			if taken, err = b.give(ctx, neighbour, stretch); err == nil && taken != read {
				err = wire.Unavailable.Errorf("it has come to another point")
			}
		}
		if err == nil && !page.More {
			select {
			case <-grown:
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
	}
	return err
}

func (b *Board) give(ctx context.Context, neighbour keys.Domain, stretch wire.Circulation) (wire.BulletinCursor, error) {
	conn, err := b.config.Peers.Unmeasured(ctx, neighbour)
	if err != nil {
		return 0, err
	}
	return wire.Circulate.Call(ctx, conn, stretch)
}

func (b *Board) stretch(page bulletinbook.Page, neighbour keys.Domain) wire.Circulation {
	stretch := wire.Circulation{Next: page.Next}
	for _, r := range page.Records {
		if r.Source == neighbour {
			continue
		} else if r.Withdrawal != nil {
			stretch.Withdrawals = append(stretch.Withdrawals, *r.Withdrawal)
		} else if circular, ok := b.open(r); ok {
			stretch.Circulars = append(stretch.Circulars, circular)
		}
	}
	return stretch
}

// Circulate serves [wire.Circulate]. It passes over what is unsound.
func (b *Board) Circulate(ctx context.Context, from keys.Domain, stretch wire.Circulation) (wire.BulletinCursor, error) {
	count := len(stretch.Circulars) + len(stretch.Withdrawals)
	switch {
	case !b.config.IsNeighbour(from):
		return 0, wire.Denied.Errorf("%s takes announcements only from its neighbours in the tree", b.config.Domain)
	case count > wire.MaxItems:
		return 0, wire.TooLarge.Errorf("a request may carry %d announcements", wire.MaxItems)
	case count == 0:
		return public.ReadBulletins(b.config.Store, func(book bulletinbook.Book) wire.BulletinCursor { return book.Taken(from) })
	}
	if err := b.meter(from).WaitN(ctx, count); err != nil {
		return 0, wire.Unavailable.Errorf("%s is getting announcements too fast", b.config.Domain)
	}
	take := public.TakeBulletins{From: from, After: stretch.After, Next: stretch.Next}
	for _, circular := range stretch.Circulars {
		if a, err := circular.Verify(); err == nil {
			take.Records = append(take.Records, bulletinbook.Record{ID: a.ID, Time: a.Time, Sealed: b.seal(a.ID, circular)})
		}
	}
	for _, w := range stretch.Withdrawals {
		take.Records = append(take.Records, bulletinbook.Withdrawing(w))
	}
	return store.Do(b.config.Store, take)
}

func (b *Board) meter(neighbour keys.Domain) *rate.Limiter {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.meters[neighbour] == nil {
		b.meters[neighbour] = rate.NewLimiter(perSecond, atOnce)
	}
	return b.meters[neighbour]
}
