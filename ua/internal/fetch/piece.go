package fetch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.org/ums/ua/internal/quest"
)

const (
	// patience is how long a piece is asked for again, of sources that may come back.
	patience     = 20 * time.Second
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
)

var errOvertaken = errors.New("a source that was asked later has sent the piece")

// arrival is the outcome of asking for one piece.
type arrival struct {
	offset int64
	data   []byte
	sender *replica
	err    error
}

// fetch gets a piece from the best source that will give it, or from only.
func (p *pool) fetch(ctx context.Context, piece quest.Piece, only *replica) arrival {
	var giveUp time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		a := p.race(ctx, piece, only)
		switch spent := p.spent(only); {
		case a.err == nil:
			return a
		case ctx.Err() != nil:
			return arrival{err: ctx.Err()}
		case spent != nil:
			return arrival{err: spent}
		case giveUp.IsZero():
			giveUp = time.Now().Add(patience)
		case time.Now().After(giveUp):
			return arrival{err: fmt.Errorf("no source of the file answers: %w", a.err)}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// race asks each source at most once: the next when one fails or is late. One that was
// killed says nothing, and its server takes many seconds to notice.
func (p *pool) race(ctx context.Context, piece quest.Piece, only *replica) arrival {
	var (
		asked   []*replica
		cancels []context.CancelCauseFunc
		running sync.WaitGroup
	)
	defer running.Wait()
	ctx, withdraw := context.WithCancel(ctx)
	defer withdraw()
	eligible := func(r *replica) bool {
		return ctx.Err() == nil && (only == nil || r == only) && !slices.Contains(asked, r)
	}
	arrivals, last := make(chan arrival, len(p.replicas)), arrival{err: errGone}
	for pending := 0; ; {
		var late <-chan time.Time
		if r := p.begin(piece, eligible); r != nil {
			own, cancel := context.WithCancelCause(ctx)
			asked, cancels, pending = append(asked, r), append(cancels, cancel), pending+1
			running.Go(func() {
				data, err := p.request(own, r, piece)
				arrivals <- arrival{piece.Offset, data, r, err}
			})
			late = time.After(p.lateAfter())
		} else if pending == 0 {
			return last
		}
		select {
		case <-late:
		case last = <-arrivals:
			if pending--; last.err == nil {
				for _, cancel := range cancels[:slices.Index(asked, last.sender)] {
					cancel(errOvertaken)
				}
				return last
			}
		}
	}
}
