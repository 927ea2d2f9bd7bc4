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
}

// Posted is a message with its deliveries.
type Posted struct {
	Message    tism.ID
	Deliveries []outbox.Delivery
}

// Post puts messages in the outbox, hands the agent what it can, and returns them
// as they then stand.
func (d *Device) Post(ctx context.Context, p Posting) ([]Posted, error) {
	flush := &flushing{Device: d, lookedUp: p.Found}
	if slices.ContainsFunc(p.Messages, func(m replica.Sealed) bool { return m.TISM.Large() }) {
		// Taken before the outbox has it, so that the upload is this call's.
		lock := d.uploadLock()
		var err error
		if flush.uploader, err = lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
			return nil, err
		}
		defer lock.Close()
	}
	if p.Insist != nil {
		posted, err := flush.insist(ctx, p)
		return []Posted{posted}, err
	}
	made := make([]Posted, len(p.Messages))
	err := d.Apply(func(s Tx) {
		s.GoFirst(p.Addressing)
		for i, message := range p.Messages {
			made[i] = Posted{message.ID, s.Enqueue(message, p.Addressing)}
		}
	})
	if err != nil {
		return nil, err
	}
	trouble := p.Offline
	if trouble == nil {
		trouble = flush.run(ctx)
	}
	// The messages are safe whatever happens here, and a second try would double them.
	d.Warn(d.Apply(func(s Tx) {
		for _, posted := range made {
			for i, was := range posted.Deliveries {
				if now, ok := s.FirstTry(was.Ref, trouble); ok {
					posted.Deliveries[i] = now
				}
			}
		}
	}))
	return made, nil
}

// Porter returns what carries mail into the user's own targets as this device.
func (d *Device) Porter() intake.Porter {
	return intake.Porter{Caller: d.Home, Speaker: d.Self.Speaker, Home: d.Self.Domain(), Scratch: string(d.Bodies), Now: d.Self.Now}
}
