package relay

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"

	"github.com/emersion/go-sasl"

	"example.org/ums/ta/wire"
)

// errTLS marks a connection that failed over TLS alone.
var errTLS = errors.New("no TLS")

// host is a server to which mail may be offered, and the terms.
type host struct {
	address string
	dial    Dial
	// stranger says that DNS named it, and not the operator.
	stranger bool
	// implicit says that a connection starts with TLS.
	implicit bool
	// verify demands TLS, with a good certificate. Without it any TLS will do,
	// and failing that, none (RFC 7435).
	verify bool
	// login, if set, chooses among the mechanisms that the host offers.
	login func(offered []string) (sasl.Client, error)
}

func (h host) name() string {
	name, _, _ := net.SplitHostPort(h.address)
	return name
}

// unreachable is the failure of a host that never heard of the message. Whatever
// it said was about us or about itself, so it is never final.
func (h host) unreachable(err error) *wire.Error {
	if errors.Is(err, errTLS) {
		return failure(wire.Unavailable, "4.7.5", "%s must be reached over TLS, and there is %v", h.name(), err)
	}
	if refusal, ok := errors.AsType[reply](err); ok {
		return refusal.passing(h.name())
	}
	return failure(wire.Unavailable, "4.4.1", "reaching %s: %v", h.name(), err)
}

// connect returns a session that is ready for a message.
func (c *Carrier) connect(ctx context.Context, h host) (*session, error) {
	secure := &tls.Config{ServerName: h.name(), RootCAs: c.config.Roots, MinVersion: tls.VersionTLS12}
	if !h.verify {
		// The other choice is no TLS, and any is better than that.
		secure.InsecureSkipVerify, secure.MinVersion = true, tls.VersionTLS10
	}
	s, err := c.open(ctx, h, secure)
	if errors.Is(err, errTLS) && !h.verify && !h.implicit && ctx.Err() == nil {
		c.config.Log.Info("TLS failed, so mail goes without it", "host", h.name(), "error", err)
		return c.open(ctx, h, nil)
	}
	return s, err
}

func (c *Carrier) open(ctx context.Context, h host, secure *tls.Config) (*session, error) {
	conn, err := h.dial(ctx, "tcp", h.address)
	if err != nil {
		return nil, err
	}
	s := newSession(ctx, conn, h.name())
	if err := s.begin(h, string(c.config.Hostname), secure); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// begin goes from the greeting to the login. It uses no TLS if secure is nil.
func (s *session) begin(h host, ownName string, secure *tls.Config) error {
	if h.implicit {
		if err := s.handshake(secure); err != nil {
			return fmt.Errorf("%w: %w", errTLS, err)
		}
	}
	if _, err := s.expect(2, greetingTimeout); err != nil {
		return err
	}
	if err := s.hello(ownName); err != nil {
		return err
	}
	switch {
	case h.implicit:
	case secure != nil && s.offers("STARTTLS"):
		if err := s.startTLS(secure, ownName); err != nil {
			return fmt.Errorf("%w: %w", errTLS, err)
		}
	case h.verify:
		return fmt.Errorf("%w: it does not offer STARTTLS", errTLS)
	}
	if h.login == nil {
		return nil
	}
	client, err := h.login(s.extensions["AUTH"])
	if err != nil {
		return err
	}
	return s.logIn(client)
}
