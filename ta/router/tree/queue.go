package tree

import (
	"slices"

	"example.org/ums/ta/wire"
)

// The bounds on frames, in bytes. Each counts for frameCost more than its length.
const (
	MaxFrame  = 512 << 10
	frameCost = 32
	// maxBatch is what one request carries, unless a single frame is larger.
	maxBatch = 128 << 10
	// crowded is where back-pressure starts, in either direction.
	crowded = 1 << 20
	// maxBacklog is what may wait for one neighbour.
	maxBacklog = 64 << 20
)

// queue is a stretch of a stream of frames.
type queue struct {
	first  uint64 // how many frames have left it
	frames [][]byte
	weight int
}

// next returns how many frames have ever entered.
func (q *queue) next() uint64 { return q.first + uint64(len(q.frames)) }

func (q *queue) push(frame []byte) {
	q.frames = append(q.frames, frame)
	q.weight += len(frame) + frameCost
}

// batch returns the frames at the front that fit one request.
func (q *queue) batch() [][]byte {
	weight := 0
	for i, frame := range q.frames {
		if weight += len(frame) + frameCost; i == wire.MaxItems || i > 0 && weight > maxBatch {
			return slices.Clone(q.frames[:i])
		}
	}
	return slices.Clone(q.frames)
}

func (q *queue) drop(count int) {
	for _, frame := range q.frames[:count] {
		q.weight -= len(frame) + frameCost
	}
	clear(q.frames[:count])
	q.first, q.frames = q.first+uint64(count), q.frames[count:]
}
