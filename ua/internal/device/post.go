package device

import (
	"context"
	"slices"
	"time"

	"example.org/ums/tism"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/outbox"
	"example.org/ums/ua/internal/replica"
)

// Posting is sealed messages for the same recipients.
type Posting struct {
	Messages []replica.Sealed
	outbox.Addressing
	// Offline is set if the agent has just been found out of reach.
	Offline error
	// Insist, if set, keeps the only message out of the outbox until the agent has it.
	Insist *Insistence
	// More says that another posting is to follow, which may be in the outbox before this has left.
	More bool
}

// Posted is a message with its deliveries.
type Posted struct {
	Message    tism.ID
	Deliveries []outbox.Delivery
}

// Post puts messages in the outbox, hands the agent what it can, and returns them
// as they then stand.
func (d *Device) Post(ctx context.Context, p Posting) ([]Posted, error) {
	if p.Insist != nil {
		flush, err := d.flushFor(ctx, p)
		if err != nil {
			return nil, err
		}
		defer flush.end()
		posted, err := flush.insist(ctx, p)
		return []Posted{posted}, err
	}
	batch, err := d.Enqueue(ctx, p)
	if err != nil {
		return nil, err
	}
	return batch.Hand(ctx), nil
}

// flushFor returns the pass that will take a posting. It must be ended.
func (d *Device) flushFor(ctx context.Context, p Posting) (*flushing, error) {
	flush := &flushing{Device: d, lookedUp: p.Found}
	if slices.ContainsFunc(p.Messages, func(m replica.Sealed) bool { return m.TISM.Large() }) {
		// Taken before the outbox has it, so that the upload is this pass's.
		flush.uploads = d.uploadLock()
		if _, err := flush.uploads.TryLockContext(ctx, 10*time.Millisecond); err != nil {
			return nil, err
		}
	}
	return flush, nil
}

// Batch is a posting that is in the outbox, and has yet to have its first try.
type Batch struct {
	flush   *flushing
	offline error
	made    []Posted
}

// Enqueue is the first half of Post, and [Batch.Hand], which must follow, the second.
// A caller with many postings can enqueue one while it hands over the one before.
func (d *Device) Enqueue(ctx context.Context, p Posting) (*Batch, error) {
	flush, err := d.flushFor(ctx, p)
	if err != nil {
		return nil, err
	}
	b := &Batch{flush: flush, offline: p.Offline}
	if err := b.enqueue(p); err != nil {
		flush.end()
		return nil, err
	}
	if p.More && len(p.Messages) > 0 {
		flush.fresh.Until = slices.MaxFunc(p.Messages, func(a, b replica.Sealed) int { return a.ID.Compare(b.ID) }).ID
	}
	return b, nil
}

func (b *Batch) enqueue(p Posting) error {
	var course outbox.Course
	err := b.flush.Apply(func(s Tx) {
		s.GoFirst(p.Addressing)
		course = s.Course(p.Addressing)
	})
	plans := make([]outbox.Plan, len(p.Messages))
	for i := 0; i < len(plans) && err == nil; i++ {
		plans[i], err = course.Plan(p.Messages[i])
	}
	if err != nil {
		return err
	}
	return b.flush.Apply(func(s Tx) {
		for i, plan := range plans {
			b.made = append(b.made, Posted{p.Messages[i].ID, s.Enqueue(plan)})
		}
		b.flush.fresh = s.Pack(plans)
	})
}

// Hand gives the agent what it can take, and returns the messages as they then stand.
func (b *Batch) Hand(ctx context.Context) []Posted {
	defer b.flush.end()
	trouble := b.offline
	if trouble == nil {
		trouble = b.flush.run(ctx)
	}
	// The messages are safe whatever happens here, and a second try would double them.
	b.flush.Warn(b.flush.Apply(func(s Tx) {
		for _, posted := range b.made {
			for i, was := range posted.Deliveries {
				if now, ok := s.FirstTry(was.Ref, trouble); ok {
					posted.Deliveries[i] = now
				}
			}
		}
	}))
	return b.made
}

// Porter returns what carries mail into the user's own targets as this device.
func (d *Device) Porter() intake.Porter {
	return intake.Porter{Caller: d.Home, Speaker: d.Self.Speaker, Home: d.Self.Domain(), Scratch: string(d.Bodies), Now: d.Self.Now}
}
