package steward

import (
	"context"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Destination is where some of the queue is bound.
type Destination struct {
	Domain   keys.Domain
	Internet bool
}

// Backlog sums up what waits for one destination.
type Backlog struct {
	Count int
	Size  int64
	// Since and Reason are those of the oldest post.
	Since  time.Time
	Reason string
	// Next is the first of their next tries.
	Next time.Time
}

// Queue has the destinations for which something waits.
type Queue map[Destination]Backlog

// ReadQueue goes through all of the queue, and keeps only its sums.
func ReadQueue(ctx context.Context, agent wire.Caller) (Queue, error) {
	q := Queue{}
	return q, Visit(ctx, agent, wire.Queue, q.Add)
}

// Add counts a post, and returns its place.
func (q Queue) Add(w wire.Waiting) (place []byte) {
	to := Destination{w.To, w.Internet}
	b := q[to]
	if b.Count++; b.Count == 1 || w.Since.Std().Before(b.Since) {
		b.Since, b.Reason = w.Since.Std(), ""
		if w.Reason != nil {
			b.Reason = w.Reason.Message
		}
	}
	if b.Size += w.Size; b.Count == 1 || w.Next.Std().Before(b.Next) {
		b.Next = w.Next.Std()
	}
	q[to] = b
	return w.Place
}

// Block refuses all traffic with a domain, and returns how many posts in the queue that
// ends. Afterwards it would be too late to count them.
func Block(ctx context.Context, agent wire.Caller, domain keys.Domain) (ended int, _ error) {
	queue, err := ReadQueue(ctx, agent)
	if err == nil {
		_, err = wire.BlockPeer.Call(ctx, agent, domain)
	}
	return queue[Destination{Domain: domain}].Count, err
}
