package irc

import (
	"context"
	"time"

	"example.org/ums/ua"
)

// replayBound lets through the first of the posts that each conversation had when the
// client came, and then only the last few. Nothing is counted until one has too many,
// so a replay starts at once.
type replayBound struct {
	most     int
	began    time.Time
	listener *ua.Listener
	sent     map[string]int
	cuts     map[string]*cut
}

// cut is the posts of a conversation that are left out, and how many of them are still to come.
type cut struct{ all, left int }

// gap says that posts were left out before the event with an index.
type gap struct{ before, skipped int }

// apply takes the events that the listener has just returned, and returns those to show.
func (b *replayBound) apply(ctx context.Context, events []ua.Event) (kept []ua.Event, gaps []gap, _ error) {
	kept = events[:0]
	for i := range events {
		e := &events[i]
		if stored(e) && e.Post.Time.Before(b.began) {
			if b.sent[e.In]++; b.sent[e.In] == b.most+1 {
				if err := b.measure(ctx, e.In, events[i:]); err != nil {
					return nil, nil, err
				}
			}
		}
		switch c := b.cuts[e.In]; {
		case c == nil || !stored(e):
		case c.left > 0 && e.Post.Time.Before(b.began):
			c.left--
			continue
		default:
			if c.all > c.left {
				gaps = append(gaps, gap{len(kept), c.all - c.left})
			}
			delete(b.cuts, e.In)
		}
		kept = append(kept, *e)
	}
	return kept, gaps, nil
}

func stored(e *ua.Event) bool { return e.Kind == ua.Posted && !e.Post.Unstored }

// measure decides how much to cut of what a conversation has in hand and to come.
func (b *replayBound) measure(ctx context.Context, in string, inHand []ua.Event) error {
	backlog, err := b.listener.Backlog(ctx)
	rest := backlog[in]
	for i := range inHand {
		if e := &inHand[i]; stored(e) && e.In == in {
			rest++
		}
	}
	if rest -= min(recapPosts, b.most); rest > 0 {
		b.cuts[in] = &cut{rest, rest}
	}
	return err
}
