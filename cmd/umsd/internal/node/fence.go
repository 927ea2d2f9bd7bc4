package node

import (
	"context"
	"net"

	"example.org/ums/gateways/relay"
)

func fence(dial relay.Dial, hold func(context.Context) error) relay.Dial {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		open, shut := context.WithCancel(context.WithoutCancel(ctx))
		return fenced{conn, func() error { return hold(open) }, shut}, nil
	}
}

// fenced is a connection that asks before each write.
type fenced struct {
	net.Conn
	hold func() error
	shut func()
}

func (f fenced) Write(p []byte) (int, error) {
	if err := f.hold(); err != nil {
		return 0, err
	}
	return f.Conn.Write(p)
}

func (f fenced) Close() error {
	f.shut()
	return f.Conn.Close()
}
