package talk

import (
	"context"
	"errors"
	"slices"
	"sync"

	"example.org/ums/ua/internal/device"
)

// ErrClosed is what a listener says once it has been closed.
var ErrClosed = errors.New("the listener is closed")

// Listener hears what happens in all of a user's conversations. It holds no queue of
// stored posts, so one that is slow loses none and delays nobody.
//
// Next and Mark are for one goroutine at a time; Keep and Close for any.
type Listener struct {
	talk   Talk
	mark   Mark
	survey survey
	// surveyed is closed once the cache has changed since the survey.
	surveyed <-chan struct{}
	live     *earshot
	keeper   *keeper // nil without a label
}

// Listen begins after a mark.
func (t Talk) Listen(ctx context.Context, since Mark) (_ *Listener, err error) {
	l := &Listener{talk: t, mark: since}
	if l.survey, err = device.ViewFull(t.Device, func(s device.Tx) (survey, error) { now, _ := survey{}.next(s); return now, nil }); err != nil {
		return nil, err
	}
	if since == "" {
		if l.mark, err = t.Source.Now(ctx); err != nil {
			return nil, err
		}
	}
	l.live = newEarshot(ctx, t.Device)
	l.live.tune(ctx, l.survey)
	return l, nil
}

// Resume begins after the mark that is kept under a label.
func (t Talk) Resume(ctx context.Context, label string) (*Listener, error) {
	k, err := t.resume(ctx, label)
	if err != nil {
		return nil, err
	}
	l, err := t.Listen(ctx, k.latest)
	if err == nil {
		l.keeper = k
	}
	return l, err
}

// Next waits for events, and returns one or more. After an error it has moved past none.
func (l *Listener) Next(ctx context.Context) ([]Event, error) {
	for {
		posted, changed := l.talk.Source.Changed(), l.talk.Device.Changed()
		if l.live.closed.Err() != nil {
			return nil, ErrClosed
		}
		before := l.mark
		if events, err := l.look(ctx); err != nil || len(events) > 0 {
			return events, err
		} else if l.mark != before {
			continue
		}
		select {
		case <-posted:
		case <-changed:
		case e := <-l.live.heard:
			return l.live.drain([]Event{e}), nil
		case <-l.live.closed.Done():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// look surveys after reading posts, so that it knows of every target that they are in.
func (l *Listener) look(ctx context.Context) ([]Event, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	posts, mark, err := l.talk.Source.After(ctx, l.mark)
	if err != nil {
		return nil, err
	}
	// No other process writes to a hosted account's cache.
	if l.talk.common != nil && l.surveyed != nil && !closed(l.surveyed) {
		l.mark = mark
		return l.live.drain(posts), nil
	}
	var now survey
	surveyed := l.talk.Device.Changed()
	changes, err := device.Peek(l.talk.Device, func(s device.Tx) (events []Event) {
		now, events = l.survey.next(s)
		return events
	})
	if err != nil {
		return nil, err
	}
	if now.stamp != l.survey.stamp {
		l.live.tune(ctx, now)
	}
	l.mark, l.survey, l.surveyed = mark, now, surveyed
	// People come before what they say, and go after it.
	var goings []Event
	comings := slices.DeleteFunc(changes, func(e Event) bool {
		going := e.Kind == Left || e.Kind == Kicked || e.Kind == Lost
		if going {
			goings = append(goings, e)
		}
		return going
	})
	return slices.Concat(l.live.drain(slices.Concat(comings, posts)), goings), nil
}

// spare has slices of events that nobody uses. A line in a room is an event for each
// member, and making those afresh would be most of a server's garbage.
var spare sync.Pool

// Recycle takes back what Next has returned, which must not be used afterwards. It is
// optional, and for any goroutine.
func (*Listener) Recycle(events []Event) { spare.Put(&events) }

// grow is [slices.Grow], with a slice that has been recycled if there are no events yet.
func grow(events []Event, more int) []Event {
	if len(events) == 0 {
		if used, ok := spare.Get().(*[]Event); ok {
			events = (*used)[:0]
		}
	}
	return slices.Grow(events, more)
}

// Mark returns the place after all that Next has returned.
func (l *Listener) Mark() Mark { return l.mark }

// Keep says that all before a mark has been dealt with, so that the listener's label
// need not bring it again. It does not wait: the mark is written within five seconds,
// and by Close. Without a label it does nothing.
func (l *Listener) Keep(m Mark) {
	if l.keeper != nil {
		l.keeper.keep(m)
	}
}

// Close ends any Next, and writes the last mark that was kept. Call it before the
// agent's own. It can be repeated.
func (l *Listener) Close() error {
	if l.live.close(); l.keeper != nil {
		return l.keeper.write(true)
	}
	return nil
}
