package link

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"example.org/ums/keys"
)

// What a subscription may hold unread. Its callback never waits, so only a
// server that floods gets here, and that ends the connection.
const (
	maxUnread      = 1 << 16
	maxUnreadBytes = 64 << 20
)

// Conn is one login at one server. It is safe for concurrent use.
type Conn struct {
	lane          Lane
	key           keys.Public
	version       Version
	requestPrefix string
	replyPrefix   string

	address string
	socket  *heeded
	nats    *nats.Conn // its goroutines stop when socket is closed
	window  *window
	pinging atomic.Bool

	life context.Context // its cause is an ErrClosed
	die  context.CancelCauseFunc

	wakes func() (<-chan struct{}, error)
}

func newConn(socket net.Conn, lane Lane, key keys.Public) *Conn {
	c := &Conn{
		lane:          lane,
		key:           key,
		requestPrefix: RequestPrefix(lane, key),
		socket:        &heeded{Conn: socket, opened: time.Now()},
		window:        newWindow(lane),
	}
	c.life, c.die = context.WithCancelCause(context.Background())
	c.wakes = sync.OnceValues(c.subscribeWakes)
	return c
}

// Address returns the one that was dialled.
func (c *Conn) Address() string { return c.address }

// Version returns the one that the two ends have agreed on.
func (c *Conn) Version() Version { return c.version }

// Wakes returns a channel that signals when the server has news for this key.
// No wake after the first call returns is missed, but several may arrive as
// one. Every call returns the same channel, which is never closed.
func (c *Conn) Wakes() (<-chan struct{}, error) { return c.wakes() }

func (c *Conn) subscribeWakes() (<-chan struct{}, error) {
	wakes := make(chan struct{}, 1)
	err := c.subscribe(WakeSubject(c.key), func(*nats.Msg) {
		select {
		case wakes <- struct{}{}:
		default:
		}
	})
	if err == nil {
		err = c.nats.FlushTimeout(maxSilence)
	}
	if err != nil {
		c.end(err)
		return nil, context.Cause(c.life)
	}
	return wakes, nil
}

func (c *Conn) subscribe(subject string, receive nats.MsgHandler) error {
	subscription, err := c.nats.Subscribe(subject, receive)
	if err != nil {
		return err
	}
	return subscription.SetPendingLimits(maxUnread, maxUnreadBytes)
}

// Done is closed once the connection is dead, which a silent one is after a
// minute.
func (c *Conn) Done() <-chan struct{} { return c.life.Done() }

// Close ends the connection at once. It may be called again.
func (c *Conn) Close() {
	c.end(nil)
	if c.nats != nil {
		c.nats.Close()
	}
}

// end kills the connection. The first reason given is the one reported.
func (c *Conn) end(reason error) {
	if reason == nil {
		c.die(ErrClosed)
	} else {
		// The reason may be the server's own words, so it is quoted.
		c.die(fmt.Errorf("%w: %.200q", ErrClosed, reason.Error()))
	}
	c.socket.Close()
}
