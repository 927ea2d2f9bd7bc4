package wire

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.org/ums/ta/wire/link"
)

// dialPatience is how long one endpoint may take to let a client in.
const dialPatience = 10 * time.Second

// Dial connects to the first endpoint that answers with the right key.
// The address in config is not used.
func Dial(ctx context.Context, endpoints []string, config link.Config) (*link.Conn, error) {
	err := errors.New("no address is known")
	for _, config.Address = range endpoints {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		var conn *link.Conn
		if conn, err = dialOne(ctx, config); err == nil || errors.Is(err, link.ErrRefused) || link.Mismatch(err) {
			return conn, err
		}
	}
	return nil, err
}

func dialOne(ctx context.Context, config link.Config) (*link.Conn, error) {
	limited, cancel := context.WithTimeout(ctx, dialPatience)
	defer cancel()
	conn, err := link.Dial(limited, config)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%s does not answer", config.Address)
	}
	return conn, err
}

// AsGuest makes one request on a guest's connection of its own.
func AsGuest[Q, R any](ctx context.Context, endpoints []string, config link.Config, op Op[Q, R], request Q) (R, error) {
	config.Lane = link.Guest
	conn, err := Dial(ctx, endpoints, config)
	if err != nil {
		var zero R
		return zero, err
	}
	defer conn.Close()
	return op.Call(ctx, conn, request)
}
