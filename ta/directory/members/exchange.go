package members

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

const (
	// How fast one neighbour's notices are taken in. A page counts for pageCost more.
	noticesPerSecond = 500
	noticesAtOnce    = 2 * MaxMembers
	pageCost         = 10
	// The pause after a failure.
	firstPause = 50 * time.Millisecond
	lastPause  = time.Second
)

// line is one link to a neighbour. What was offered over it goes with it.
type line struct {
	neighbour keys.Domain
	offered   map[*seat]bool
}

// Read serves [wire.Roll].
func (r *Roll) Read(ctx context.Context, from keys.Domain, after wire.RollCursor) (wire.RollPage, error) {
	if !r.config.IsNeighbour(from) {
		return wire.RollPage{}, wire.Denied.Errorf("%s shows its roll only to its neighbours in the tree", r.config.Domain)
	}
	page, grown := r.page(from, after)
	if len(page.Notices) == 0 {
		select {
		case <-grown:
			page, _ = r.page(from, after)
		case <-time.After(wire.RollWait):
		case <-ctx.Done():
		}
	}
	return page, nil
}

func (r *Roll) page(reader keys.Domain, after wire.RollCursor) (wire.RollPage, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if after.Edition != r.head.Edition {
		after.Change = 0
	}
	var fresh []*seat
	if r.own.change > after.Change {
		fresh = append(fresh, &r.own)
	}
	for _, s := range r.seats {
		if s.change > after.Change {
			fresh = append(fresh, s)
		}
	}
	slices.SortFunc(fresh, func(a, b *seat) int { return cmp.Compare(a.change, b.change) })
	page := wire.RollPage{Next: r.head}
	if len(fresh) > wire.MaxItems {
		fresh = fresh[:wire.MaxItems]
		page.Next.Change = fresh[wire.MaxItems-1].change
	}
	for _, s := range fresh {
		page.Notices = append(page.Notices, wire.Notice{Domain: s.domain, Card: s.Card, Behind: s == &r.own || s.via != "" && s.via != reader})
	}
	return page, r.grown
}

// Escort follows a neighbour's roll until ctx ends, which is when the link does.
func (r *Roll) Escort(ctx context.Context, neighbour keys.Domain) {
	l := &line{neighbour, map[*seat]bool{}}
	defer r.update(func() { r.take(l, nil, true) })
	var cursor wire.RollCursor
	for pause := firstPause; ctx.Err() == nil; {
		page, err := r.fetch(ctx, neighbour, cursor)
		if err == nil {
			sound := slices.DeleteFunc(page.Notices, r.unsound)
			r.update(func() {
				if ctx.Err() == nil { // It may have been dismissed meanwhile.
					r.take(l, sound, page.Next.Edition != cursor.Edition)
				}
			})
			cursor, pause = page.Next, firstPause
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
			r.config.Log.Debug("cannot read a neighbour's roll; trying again", "of", neighbour, "error", err)
			pause = min(2*pause, lastPause)
		}
	}
}

func (r *Roll) fetch(ctx context.Context, neighbour keys.Domain, after wire.RollCursor) (page wire.RollPage, err error) {
	conn, err := r.config.Connect(ctx, neighbour)
	if err != nil {
		return page, err
	}
	if page, err = wire.Roll.Call(ctx, conn, after); err != nil {
		return page, err
	}
	if len(page.Notices) > wire.MaxItems {
		return page, wire.TooLarge.Errorf("a page may have %d notices", wire.MaxItems)
	}
	return page, r.meter(neighbour).WaitN(ctx, pageCost+len(page.Notices))
}

func (r *Roll) meter(neighbour keys.Domain) *rate.Limiter {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.meters[neighbour] == nil {
		r.meters[neighbour] = rate.NewLimiter(noticesPerSecond, noticesAtOnce)
	}
	return r.meters[neighbour]
}

func (r *Roll) unsound(n wire.Notice) bool {
	if n.Domain == r.config.Domain || n.Domain.Check() != nil {
		return true
	}
	return n.Card != nil && (n.Card.Link.Domain != n.Domain || n.Card.Verify() != nil)
}

// take applies a neighbour's notices. With afresh, they replace all its earlier offers.
func (r *Roll) take(l *line, notices []wire.Notice, afresh bool) {
	var former []*seat
	if afresh {
		for s := range l.offered {
			l.withdraw(s)
			former = append(former, s)
		}
	}
	for _, n := range notices {
		s := r.seat(n.Domain)
		l.withdraw(s)
		var hearsay []offer
		switch {
		case n.Card == nil:
			if s.Card != nil && s.Sponsor == l.neighbour {
				r.drop(s)
			}
		case !n.Behind:
			hearsay = []offer{{l, n.Card}}
		case len(l.offered) <= MaxMembers: // Its roll has so many besides itself.
			s.offers, l.offered[s] = append(s.offers, offer{l, n.Card}), true
		}
		if r.settle(s, hearsay...); n.Card != nil && !s.allows(n.Card) {
			r.config.Doubted(s.domain)
		}
	}
	for _, s := range former {
		if r.seats[s.domain] == s {
			r.settle(s)
		}
	}
}

func (l *line) withdraw(s *seat) {
	s.offers = slices.DeleteFunc(s.offers, func(o offer) bool { return o.from == l })
	delete(l.offered, s)
}
