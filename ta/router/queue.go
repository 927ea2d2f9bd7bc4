package router

import "example.org/ums/ta/wire"

const (
	// maxQueued bounds the bytes that wait for one session.
	maxQueued = 8 << 20
	// maxBuffered bounds those that wait for all sessions. Past it, a session has room
	// for minQueued, so one that keeps up loses nothing to those that do not.
	maxBuffered = 256 << 20
	minQueued   = 64 << 10
)

// queue has what a session has yet to confirm. When it is full, the newest is refused.
type queue struct {
	items []wire.Tiding
	// gone counts those that have left it, and missed those that found no room.
	gone, missed uint64
	weight       int
	// buffered is the weight of all queues.
	buffered *int
}

// weigh returns no less than the size of t's encoding.
func weigh(t wire.Tiding) int {
	const envelope, perAttribute = 128, 16
	switch {
	case t.Event != nil:
		return envelope + t.Event.Attrs.Size() + perAttribute*len(t.Event.Attrs)
	case t.Query != nil:
		return envelope + len(t.Query.Filter.String()) + len(t.Query.Key.Key) + len(t.Query.Trail)
	case t.Relayed != nil:
		return envelope + len(t.Relayed.From) + len(t.Relayed.Sealed)
	}
	return envelope
}

func (q *queue) add(t wire.Tiding) bool {
	if q.weight >= maxQueued || q.weight >= minQueued && *q.buffered >= maxBuffered {
		return false
	}
	q.items = append(q.items, t)
	q.charge(weigh(t))
	return true
}

func (q *queue) charge(weight int) {
	q.weight += weight
	*q.buffered += weight
}

// head returns as much of the start as fits one reply.
func (q *queue) head() wire.Tidings {
	items := wire.Fit(q.items, func(t wire.Tiding) int64 { return int64(weigh(t)) })
	return wire.Tidings{Items: append([]wire.Tiding(nil), items...), Next: wire.Bookmark{Count: q.gone + uint64(len(items))}, Missed: q.missed}
}

// dropTo lets go of the first so many that the queue ever had.
func (q *queue) dropTo(count uint64) {
	for len(q.items) > 0 && q.gone < count {
		q.charge(-weigh(q.items[0]))
		q.items[0] = wire.Tiding{}
		q.items = q.items[1:]
		q.gone++
	}
}

func (q *queue) clear() { q.dropTo(q.gone + uint64(len(q.items))) }
