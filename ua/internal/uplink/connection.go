// Package uplink is a device's connection to its user's own target agent.
package uplink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
)

// ErrOffline marks a failure to reach the user's own target agent.
var ErrOffline = errors.New("cannot reach the server")

// Connection is the way to the user's target agent. It dials when first used,
// and again after a break.
type Connection struct {
	agent  wire.PeerLink
	config link.Config
	key    keys.Public // the device's
	// host, if set, connects without the network.
	host func(keys.Public) (wire.Line, error)

	// left is set once the agent has said that the account has moved away.
	left atomic.Bool

	// learned has the endpoints that the agent has named since the link was made.
	learned atomic.Pointer[[]string]
	dials   atomic.Int64

	mu   sync.Mutex // guards what follows, and is held while dialling
	conn wire.Line
	// watched are the endpoints that conn knows of.
	watched []string
	// missed is why Moved could not connect, and stands for the next dial if that comes before forget.
	missed error
	forget time.Time
}

// movedError holds mail back as any outage does.
type movedError struct{ error }

func (movedError) Unwrap() []error { return []error{ErrOffline, replica.ErrMoved} }

// Moved connects, and reports whether the agent says that the account has left it.
func (c *Connection) Moved(ctx context.Context) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	began := time.Now()
	_, c.missed = c.line(ctx)
	// The longer a silence has taken, the less it is worth waiting out twice.
	c.forget = time.Now().Add(max(time.Since(began), time.Second))
	return errors.Is(c.missed, replica.ErrMoved)
}

// Left reports whether the agent has said so already. It does not connect.
func (c *Connection) Left() bool { return c.left.Load() }

// New returns the way to a keyring's agent. Host, if set, connects in the same process.
func New(ring keyring.Ring, host func(keys.Public) (wire.Line, error)) *Connection {
	config := link.Config{ServerKey: ring.Agent.Key, Signer: ring.Signer(), Lane: link.Device}
	return &Connection{agent: ring.Agent, config: config, key: config.Signer.Public(), host: host}
}

// Learn takes note of the endpoints that the agent has named.
func (c *Connection) Learn(endpoints []string) { c.learned.Store(&endpoints) }

// endpoints returns the agent's own word first, and then the link's.
func (c *Connection) endpoints() []string {
	var learned []string
	if some := c.learned.Load(); some != nil {
		learned = *some
	}
	return slices.Concat(learned, wire.Without(c.agent.Endpoints, learned...))
}

// Several reports whether the agent may be a cluster, and so be back within seconds.
func (c *Connection) Several() bool { return c.host == nil && len(c.endpoints()) > 1 }

// Link returns the agent's peer link as it is now.
func (c *Connection) Link() wire.PeerLink {
	link, endpoints := c.agent, c.endpoints()
	link.Endpoints = endpoints[:min(len(endpoints), wire.MaxEndpoints)]
	return link
}

func (c *Connection) connect(ctx context.Context) (wire.Line, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.line(ctx)
}

// line is connect, for a caller that holds the lock.
func (c *Connection) line(ctx context.Context) (wire.Line, error) {
	if c.conn != nil {
		select {
		case <-c.conn.Done():
		default:
			c.watchNew()
			return c.conn, nil
		}
	}
	if missed := c.missed; missed != nil && time.Now().Before(c.forget) {
		c.missed = nil
		return nil, missed
	}
	c.watched = c.endpoints()
	conn, err := c.dial(ctx)
	if errors.Is(err, wire.Moved) {
		c.left.Store(true)
		return nil, movedError{err}
	} else if err != nil {
		return nil, c.explain(ctx, err)
	}
	c.conn = conn
	c.dials.Add(1)
	return conn, nil
}

// watchNew lets the connection be left for the endpoints that were learnt over it.
func (c *Connection) watchNew() {
	conn, dialled := c.conn.(*link.Conn)
	if !dialled {
		return
	}
	if fresh := wire.Without(c.endpoints(), c.watched...); len(fresh) > 0 {
		c.watched = append(c.watched, fresh...)
		wire.Watch(conn, fresh, c.config)
	}
}

func (c *Connection) dial(ctx context.Context) (wire.Line, error) {
	if c.host != nil {
		return c.host(c.config.Signer.Public())
	}
	conn, err := wire.Dial(ctx, c.endpoints(), c.config)
	if errors.Is(err, link.ErrRefused) {
		if _, why := wire.AsGuest(ctx, c.endpoints(), c.config, wire.Standing, wire.Nothing{}); why != nil {
			err = why
		}
	}
	return conn, err
}

// AsGuest makes a request before the agent knows the device.
func AsGuest[Q, R any](ctx context.Context, c *Connection, op wire.Op[Q, R], request Q) (R, error) {
	reply, err := wire.AsGuest(ctx, c.endpoints(), c.config, op, request)
	return reply, c.explain(ctx, err)
}

// explain makes an [ErrOffline] of every failure that is not the agent's answer.
func (c *Connection) explain(ctx context.Context, err error) error {
	if _, answered := errors.AsType[*wire.Error](err); err == nil || answered || errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	if errors.Is(err, link.ErrTooLarge) {
		return wire.TooLarge.Wrap(err)
	}
	return fmt.Errorf("%w of %s: %w", ErrOffline, c.agent.Domain, err)
}

// Request makes the connection a [wire.Caller]. A connection can die unnoticed,
// and any request may be repeated, so it tries once more on a new one, and more often
// at an agent with several endpoints.
func (c *Connection) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	for breaks := 0; ; breaks++ {
		conn, err := c.connect(ctx)
		if err != nil {
			return nil, err
		}
		reply, err := conn.Request(ctx, op, body)
		if errors.Is(err, wire.Moved) { // It crossed the departure.
			c.left.Store(true)
			return nil, movedError{err}
		}
		if !errors.Is(err, link.ErrClosed) || breaks == wire.Breaks || breaks > 0 && !c.Several() {
			return reply, c.explain(ctx, err)
		}
	}
}

// News returns channels that signal when the agent has news, and when the
// connection has died.
func (c *Connection) News(ctx context.Context) (wakes, died <-chan struct{}, err error) {
	conn, err := c.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	wakes, err = conn.Wakes()
	return wakes, conn.Done(), c.explain(ctx, err)
}

// Key returns the device's.
func (c *Connection) Key() keys.Public { return c.key }

// Dials counts the connections that have been made.
func (c *Connection) Dials() int64 { return c.dials.Load() }

// Close drops the connection, if there is one.
func (c *Connection) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil {
		c.conn.Close()
	}
}
