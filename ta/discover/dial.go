package discover

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
)

const dialTimeout = 10 * time.Second

// DialGuarded connects to a HOST:PORT that was learnt from others. It refuses,
// with [ErrNotPublic], an address that is neither public nor in [Config.Allow].
func (f *Finder) DialGuarded(ctx context.Context, network, address string) (net.Conn, error) {
	return dial(ctx, &f.guarded, network, address)
}

// DialTrusted connects to a HOST:PORT that the operator gave, wherever it
// leads. It resolves names as [Finder.DialGuarded] does.
func (f *Finder) DialTrusted(ctx context.Context, network, address string) (net.Conn, error) {
	return dial(ctx, &f.trusted, network, address)
}

func dial(ctx context.Context, dialer *net.Dialer, network, address string) (net.Conn, error) {
	if err := CheckEndpoint(address); err != nil {
		return nil, err
	}
	conn, err := dialer.DialContext(ctx, network, rooted(address))
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Err: fmt.Errorf("%q: %w", address, dialCause(err))}
	}
	return conn, nil
}

// rooted ends the host name of a well-formed endpoint with a dot, so that no
// search domain is tried. It spares localhost, which the hosts file would not
// match with one.
func rooted(endpoint string) string {
	host, port, _ := net.SplitHostPort(endpoint)
	if isIP(host) || strings.HasSuffix(host, ".") || strings.EqualFold(host, "localhost") {
		return endpoint
	}
	return net.JoinHostPort(host+".", port)
}

// dialCause drops what package net repeats, and the name server that it
// blames, which is the system's even when another was asked.
func dialCause(err error) error {
	if failure, ok := errors.AsType[*net.DNSError](err); ok {
		bare := *failure
		bare.Server = ""
		return &bare
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Err
	}
	return err
}
