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

// Caps bounds the connections that doors have open.
type Caps struct {
	house *house
	log   *slog.Logger
}

// DefaultCaps returns those that all the doors of a program share. The log hears of
// connections that have had to make way, at most once a minute for each door.
func DefaultCaps(log *slog.Logger) Caps { return Caps{process, log} }

// Open listens at address, which is HOST:PORT. secure may be nil, unless the
// door is implicit.
func (c Caps) Open(address string, implicit bool, secure *tls.Config) (Door, error) {
	if implicit && secure == nil {
		return Door{}, fmt.Errorf("%s is to start with TLS, and there is no certificate; give one", address)
	}
	port, err := net.Listen("tcp", address)
	if err != nil {
		return Door{}, explain(address, err)
	}
	return Door{
		Listener: newListener(port, c),
		TLS:      secure,
		Implicit: implicit,
		Loopback: Source(port.Addr()).Addr().IsLoopback(),
	}, nil
}

// Around applies the caps to connections that other machines have accepted. Those of
// a door of this program pass unchanged.
func (c Caps) Around(arrivals net.Listener) net.Listener { return newListener(arrivals, c) }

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
