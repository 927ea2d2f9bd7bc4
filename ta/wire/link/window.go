package link

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// abandonedFor is how long a request that nobody waits for keeps its room if no
// reply comes. The server is still counting it, so callers that give up quickly
// must not be able to send without bound.
const abandonedFor = 10 * time.Second

// window keeps a connection within its lane's [Window] and pauses, and matches
// replies to the calls that wait for them.
type window struct {
	lane            Lane
	requests, bytes *semaphore.Weighted

	mu         sync.Mutex // guards the fields below, and each call's expiry
	calls      map[string]*call
	lastTag    uint64
	quietUntil time.Time
}

// call is one sending of a request.
type call struct {
	tag      string
	size     int
	answered chan reply
	expiry   *time.Timer
	// halves counts two events, being sent and being settled. The second frees
	// the call's room, so a server cannot pile up unsent requests in our memory
	// by answering them unread.
	halves atomic.Int32
}

func newWindow(lane Lane) *window {
	return &window{
		lane:     lane,
		requests: semaphore.NewWeighted(int64(lane.Window().Requests)),
		bytes:    semaphore.NewWeighted(int64(lane.Window().Bytes)),
		calls:    map[string]*call{},
	}
}

// open waits until a request of this size may be sent.
func (w *window) open(ctx context.Context, size int) (*call, error) {
	if err := w.requests.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := w.bytes.Acquire(ctx, int64(size)); err != nil {
		w.requests.Release(1)
		return nil, err
	}
	for pause := w.pause(); pause > 0; pause = w.pause() {
		if err := sleep(ctx, pause); err != nil {
			w.release(size)
			return nil, err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastTag++
	c := &call{tag: strconv.FormatUint(w.lastTag, 36), size: size, answered: make(chan reply, 1)}
	w.calls[c.tag] = c
	return c, nil
}

func (w *window) pause() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Until(w.quietUntil)
}

func (w *window) waiting() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.calls) > 0
}

// sent notes that the socket has taken the request, or never will.
func (w *window) sent(c *call) { w.finishHalf(c) }

// settle hands a reply to its call. Unknown and repeated tags are ignored.
func (w *window) settle(tag string, answer reply) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.calls[tag]
	if c == nil {
		return
	}
	delete(w.calls, tag)
	if c.expiry != nil {
		c.expiry.Stop()
	}
	if answer.status == StatusBusy || answer.status == StatusTooLarge {
		w.quietUntil = time.Now().Add(max(0, time.Until(w.quietUntil)) + w.lane.Pause(c.size))
	}
	c.answered <- answer
	w.finishHalf(c)
}

// abandon notes that nobody waits for the call any more.
func (w *window) abandon(c *call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.calls[c.tag] == c {
		c.expiry = time.AfterFunc(abandonedFor, func() { w.settle(c.tag, reply{status: StatusFailed}) })
	}
}

func (w *window) finishHalf(c *call) {
	if c.halves.Add(1) == 2 {
		w.release(c.size)
	}
}

func (w *window) release(size int) {
	w.bytes.Release(int64(size))
	w.requests.Release(1)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
