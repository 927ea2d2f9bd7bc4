package link

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// The wait before a request that was turned away is sent again.
const (
	firstBackoff = 4 * time.Millisecond
	lastBackoff  = 250 * time.Millisecond
)

// reply is the server's answer to one sending of a request.
type reply struct {
	status Status
	body   []byte
}

// Request sends body to the operation op and returns the reply. It waits for
// room in the lane's [Window], and sends again for as long as the server is
// busy; the server carries a request out at most once.
//
// It returns as soon as ctx ends, with ctx's error, which is also an [ErrBusy]
// if the server is known not to have begun; and as soon as the connection dies,
// with an [ErrClosed]. It does not keep body.
func (c *Conn) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	if !ValidName(op) {
		return nil, fmt.Errorf("%.80q cannot name an operation", op)
	}
	if limit := c.lane.MaxRequest(); len(body) > limit {
		return nil, fmt.Errorf("%w: %d bytes, and a %s may send %d", ErrTooLarge, len(body), c.lane, limit)
	}
	if c.life.Err() != nil {
		return nil, context.Cause(c.life)
	}
	either, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()

	// Sending can outlast this call, so it gets a body of its own.
	answer, err := c.insist(either, op, bytes.Clone(body))
	if err != nil && ctx.Err() == nil && c.life.Err() != nil {
		return nil, context.Cause(c.life)
	}
	return answer, err
}

// insist sends a request until the answer is something other than busy.
func (c *Conn) insist(ctx context.Context, op string, body []byte) ([]byte, error) {
	call, err := c.window.open(ctx, len(body))
	if err != nil {
		return nil, err
	}
	for backoff := firstBackoff; ; backoff = min(2*backoff, lastBackoff) {
		answer, err := c.exchange(ctx, call, op, body)
		if !errors.Is(err, ErrBusy) {
			return answer, err
		}
		if err = sleep(ctx, backoff/2+rand.N(backoff/2)); err == nil {
			call, err = c.window.open(ctx, len(body))
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrBusy, err)
		}
	}
}

// exchange sends a request once.
func (c *Conn) exchange(ctx context.Context, call *call, op string, body []byte) ([]byte, error) {
	// Publishing blocks on a stalled socket, heedless of ctx. The goroutine
	// ends when the socket takes the request or the connection dies.
	go func() {
		if err := c.nats.PublishRequest(c.requestPrefix+op, c.replyPrefix+call.tag, body); err != nil {
			c.end(err)
		}
		c.window.sent(call)
	}()
	select {
	case answer := <-call.answered:
		return answer.result()
	case <-ctx.Done():
		c.window.abandon(call)
		return nil, ctx.Err()
	}
}

func (c *Conn) receive(message *nats.Msg) {
	tag, status, _ := strings.Cut(strings.TrimPrefix(message.Subject, c.replyPrefix), ".")
	c.window.settle(tag, reply{Status(status), message.Data})
}

func (r reply) result() ([]byte, error) {
	switch r.status {
	case StatusOK:
		return r.body, nil
	case StatusBusy:
		return nil, ErrBusy
	case StatusTooLarge:
		return nil, ErrTooLarge
	default:
		return nil, ErrFailed
	}
}
