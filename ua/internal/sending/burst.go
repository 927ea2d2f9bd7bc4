package sending

import (
	"context"
	"slices"
	"sync/atomic"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/compose"
)

// Jobs is a source of those that follow each other without a pause.
type Jobs struct {
	Next func() compose.Job
	// More reports whether another is waiting.
	More func() bool
}

// Burst is Send for each job, until no more is waiting, or a message has failed or cannot
// leave. While one job is sealed, the one before is with the agent, and the one before
// that is reported. If Burst fails, nothing of the last job was sent.
func Burst(ctx context.Context, c compose.Composer, jobs Jobs, report func([]Outgoing)) (err error) {
	// After trouble the next job needs a sync, which may tell why.
	var troubled atomic.Bool
	more := func() bool { return !troubled.Load() && jobs.More() }
	sealed, handed := make(chan turn), make(chan []Outgoing, 1)
	go func() {
		defer close(sealed)
		for t := (turn{more: true}); t.more; c.CaughtUp = true {
			if t, err = enqueue(ctx, c, jobs.Next(), more); err != nil {
				return
			}
			sealed <- t
		}
	}()
	go func() {
		defer close(handed)
		for t := range sealed {
			sent := t.hand()
			if slices.ContainsFunc(sent, func(o Outgoing) bool { return o.Status() == wire.Local || o.Status() == wire.Failed }) {
				troubled.Store(true)
			}
			handed <- sent
		}
	}()
	for sent := range handed {
		report(sent)
	}
	return err
}

// turn is a job whose messages are in the outbox.
type turn struct {
	hand func() []Outgoing
	// more says that another job follows.
	more bool
}

func enqueue(ctx context.Context, c compose.Composer, job compose.Job, more func() bool) (turn, error) {
	posting, unstored, err := prepare(ctx, c, job)
	if err != nil {
		return turn{}, err
	}
	posting.More = posting.Offline == nil && more()
	if unstored.Access != nil {
		sent, err := cast(ctx, c.Device, unstored, posting)
		return turn{func() []Outgoing { return sent }, posting.More}, err
	}
	batch, err := c.Device.Enqueue(ctx, posting)
	return turn{func() []Outgoing { return showPosted(batch.Hand(ctx)) }, posting.More}, err
}
