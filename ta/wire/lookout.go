package wire

import (
	"context"
	"fmt"
	"time"

	"example.org/ums/ta/wire/link"
)

const (
	// How long a server may be quiet before it is pinged: while a request waits, and otherwise.
	busyQuiet = time.Second
	idleQuiet = 5 * time.Second
	// glanceEvery is how often that is looked at, and how long a ping is given.
	glanceEvery = 500 * time.Millisecond
	// leastGrace is how much longer than another endpoint the connection's own may take
	// to answer a knock. On a slow line it is graceFactor times what the other took.
	leastGrace  = 1500 * time.Millisecond
	graceFactor = 4
)

// Watch has a connection end soon after its node has gone silent, if one of some endpoints
// has not. [Dial] does that for those it is given; this is for any that are learnt later.
func Watch(conn *link.Conn, endpoints []string, config link.Config) {
	if others := Without(endpoints, conn.Address()); len(others) > 0 {
		go lookout{conn, others, config}.watch()
	}
}

// lookout ends a connection whose node has gone silent, if the agent has another that is
// not. A missing pong alone shows nothing, since it waits behind all that has been sent.
type lookout struct {
	conn   *link.Conn
	others []string
	config link.Config
}

func (l lookout) watch() {
	for l.pause(glanceEvery) {
		heard := l.conn.Heard()
		if quiet := time.Since(heard); quiet < busyQuiet || quiet < idleQuiet && !l.conn.Waiting() {
			continue
		}
		if l.conn.Ping(); !l.pause(glanceEvery) || l.conn.Heard().After(heard) {
			continue
		}
		if l.aloneSilent() && !l.conn.Heard().After(heard) {
			l.conn.Abandon(fmt.Errorf("%s has gone silent", l.conn.Address()))
		}
		// A thin line has better uses than handshakes.
		l.pause(leastGrace)
	}
}

// pause reports whether the connection has lasted it.
func (l lookout) pause(d time.Duration) bool {
	select {
	case <-l.conn.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// aloneSilent reports whether another endpoint answers a knock, and the connection's own does not.
func (l lookout) aloneSilent() bool {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	began, own, other := time.Now(), l.knock(ctx, l.conn.Address()), l.knock(ctx, l.others...)
	for limit, answered := time.After(dialPatience), false; ; {
		select {
		case <-l.conn.Done():
			return false
		case <-own:
			return false
		case <-other:
			other, answered, limit = nil, true, time.After(max(leastGrace, graceFactor*time.Since(began)))
		case <-limit:
			return answered
		}
	}
}

// knock returns a channel that signals when any of some endpoints has answered.
func (l lookout) knock(ctx context.Context, endpoints ...string) <-chan struct{} {
	answers := make(chan struct{}, len(endpoints))
	for i, endpoint := range endpoints {
		config := l.config
		config.Address = endpoint
		go func() {
			select {
			case <-ctx.Done():
			case <-time.After(time.Duration(i) * stagger):
				if link.Knock(ctx, config) == nil {
					answers <- struct{}{}
				}
			}
		}()
	}
	return answers
}
