package wire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.org/ums/ta/wire/link"
)

const (
	// dialPatience is how long one endpoint may take to let a client in.
	dialPatience = 10 * time.Second
	// stagger is how long an endpoint is tried alone, before the next is tried beside it.
	stagger = 250 * time.Millisecond
	// redialEvery is how often one that has failed is tried again, while another is silent.
	redialEvery = 500 * time.Millisecond
)

// Breaks is how many broken connections a request should outlast at an agent with several
// endpoints. The loss of a node breaks one, and the change of leader another.
const Breaks = 3

// Dial connects to the first endpoint that answers with the right key, giving each a
// head start on the next. With several, the connection ends soon after its own has gone
// silent. The address in config is not used.
func Dial(ctx context.Context, endpoints []string, config link.Config) (*link.Conn, error) {
	switch {
	case len(endpoints) == 0:
		return nil, errors.New("no address is known")
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case len(endpoints) == 1:
		return dialOne(ctx, endpoints[0], config)
	}
	conn, err := race(ctx, endpoints, config)
	if err == nil {
		Watch(conn, endpoints, config)
	}
	return conn, err
}

// Without returns the endpoints that are not among some others.
func Without(endpoints []string, others ...string) []string {
	return slices.DeleteFunc(slices.Clone(endpoints), func(endpoint string) bool { return slices.Contains(others, endpoint) })
}

// attempt is what has come of dialling one of a race's endpoints.
type attempt struct {
	index int
	conn  *link.Conn
	err   error
}

// race fails once every endpoint has, or one has refused the key.
func race(ctx context.Context, endpoints []string, config link.Config) (*link.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts, failures := make(chan attempt), make([]error, len(endpoints))
	next := time.After(0)
	for started := 0; slices.Contains(failures, nil); {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-next:
			if started < len(endpoints) {
				go persist(ctx, started, endpoints[started], config, attempts)
				started, next = started+1, time.After(stagger)
			}
		case a := <-attempts:
			if a.err == nil || errors.Is(a.err, link.ErrRefused) {
				return a.conn, a.err
			}
			if failures[a.index] == nil {
				next = time.After(0)
			}
			failures[a.index] = a.err
		}
	}
	if at := slices.IndexFunc(failures, link.Mismatch); at >= 0 {
		return nil, failures[at]
	}
	return nil, failures[len(failures)-1]
}

// persist dials an endpoint until that is of no use. A node may turn a client away
// for want of a leader, and have one long before a silent node's time is up.
func persist(ctx context.Context, index int, endpoint string, config link.Config, attempts chan<- attempt) {
	for ctx.Err() == nil {
		conn, err := dialOne(ctx, endpoint, config)
		select {
		case attempts <- attempt{index, conn, err}:
		case <-ctx.Done():
			if err == nil {
				conn.Close()
			}
		}
		if err == nil || errors.Is(err, link.ErrWrongKey) || link.Mismatch(err) {
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(redialEvery):
		}
	}
}

func dialOne(ctx context.Context, endpoint string, config link.Config) (*link.Conn, error) {
	limited, cancel := context.WithTimeout(ctx, dialPatience)
	defer cancel()
	config.Address = endpoint
	conn, err := link.Dial(limited, config)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%s does not answer", endpoint)
	}
	return conn, err
}

// AsGuest makes one request on a guest's connection of its own.
func AsGuest[Q, R any](ctx context.Context, endpoints []string, config link.Config, op Op[Q, R], request Q) (reply R, _ error) {
	config.Lane = link.Guest
	for breaks := 0; ; breaks++ {
		conn, err := Dial(ctx, endpoints, config)
		if err != nil {
			return reply, err
		}
		reply, err = op.Call(ctx, conn, request)
		if conn.Close(); len(endpoints) == 1 || breaks == Breaks || !errors.Is(err, link.ErrClosed) {
			return reply, err
		}
	}
}
