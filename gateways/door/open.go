package door

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"syscall"
)

// Caps bounds the connections that one door has open. A connection past them is
// closed at once.
type Caps struct {
	Total int
	// PerSource is for each [Source] but loopback, where a proxy or a filter
	// speaks for many.
	PerSource int
	// Log hears of connections turned away, at most once a minute.
	Log *slog.Logger
}

// DefaultCaps leaves room for an office behind one address, where each mail
// client keeps several connections.
func DefaultCaps(log *slog.Logger) Caps { return Caps{Total: 8192, PerSource: 512, Log: log} }

// Open listens at address, which is HOST:PORT. secure may be nil, unless the
// door is implicit.
func (c Caps) Open(address string, implicit bool, secure *tls.Config) (Door, error) {
	if implicit && secure == nil {
		return Door{}, fmt.Errorf("%s is to start with TLS, and there is no certificate; give one", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return Door{}, explain(address, err)
	}
	return Door{
		Listener: newCapped(listener.(*net.TCPListener), c),
		TLS:      secure,
		Implicit: implicit,
		Loopback: Source(listener.Addr()).Addr().IsLoopback(),
	}, nil
}

// explain adds what to do about a failure to listen.
func explain(address string, err error) error {
	advice := "write it as HOST:PORT, with a host that is this machine, as in 127.0.0.1:1025"
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		advice = "stop the program that has the port, or choose another"
	case errors.Is(err, os.ErrPermission):
		advice = "choose a port above 1023, or give the program CAP_NET_BIND_SERVICE"
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("cannot listen on %s: %w; %s", address, err, advice)
}
