package presence

import (
	"time"

	"example.org/ums/target"
)

const (
	// maxQueued bounds the bytes that wait for one listener or one agent, and
	// maxBuffered those that wait for all of them.
	maxQueued   = 4 << 20
	maxBuffered = 128 << 20
	// maxWait is how long a post waits for either.
	maxWait = 15 * time.Second
)

// parcel is a post on its way. Queues share it, and each is charged for it.
type parcel struct {
	item *target.Item
	came time.Time
}

// queue has the posts that one taker has yet to take. The oldest make way.
type queue struct {
	parcels []parcel
	// gone counts those that have left it.
	gone   uint64
	weight int64
	// buffered is the weight of all queues.
	buffered *int64
}

func (q *queue) add(p parcel) {
	q.parcels = append(q.parcels, p)
	q.charge(p.item.Weight())
	// One that keeps up loses nothing to those that have filled the whole.
	q.dropWhile(func(parcel) bool {
		return q.weight > maxQueued || *q.buffered > maxBuffered && len(q.parcels) > 1
	})
}

func (q *queue) charge(weight int64) {
	q.weight += weight
	*q.buffered += weight
}

func (q *queue) dropWhile(spent func(parcel) bool) {
	for len(q.parcels) > 0 && spent(q.parcels[0]) {
		q.charge(-q.parcels[0].item.Weight())
		q.parcels[0] = parcel{}
		q.parcels = q.parcels[1:]
		q.gone++
	}
}

// dropTo lets go of the first so many that the queue ever had.
func (q *queue) dropTo(count uint64) { q.dropWhile(func(parcel) bool { return q.gone < count }) }

func (q *queue) dropStale(now time.Time) {
	q.dropWhile(func(p parcel) bool { return now.Sub(p.came) > maxWait })
}

func (q *queue) clear() { q.dropWhile(func(parcel) bool { return true }) }
