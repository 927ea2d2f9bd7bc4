package link

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"example.org/ums/keys"
)

const (
	dialTimeout  = 30 * time.Second
	pingInterval = 20 * time.Second
	// maxSilence is how long a server may send nothing, or take nothing.
	maxSilence = time.Minute
)

// Config says whom to dial, and as whom.
type Config struct {
	Address   string // HOST:PORT
	ServerKey keys.Public
	Signer    keys.Signer
	Lane      Lane
	// Versions are those to offer. Zero stands for [Spoken].
	Versions Versions
	// Dial is called once, with Address as it stands; nothing else is looked
	// up or dialled. Nil means a plain [net.Dialer].
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Dial connects and logs in. It gives up when ctx ends, or after 30 seconds.
// Once it has returned, ctx no longer matters to the connection.
func Dial(ctx context.Context, c Config) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := c.connect(ctx)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return nil, err // It names the address already.
	} else if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", c.Address, err)
	}
	return conn, nil
}

func (c Config) connect(ctx context.Context) (*Conn, error) {
	if !slices.Contains(Lanes(), c.Lane) {
		return nil, fmt.Errorf("there is no lane %q", c.Lane)
	}
	socket, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	// nats.go takes no context, but returns as soon as its socket is closed.
	detach := context.AfterFunc(ctx, func() { socket.Close() })
	conn := newConn(socket, c.Lane, c.Signer.Public())
	conn.address = c.Address
	err = conn.login(c.tlsConfig())
	if !detach() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (c Config) open(ctx context.Context) (net.Conn, error) {
	if c.Dial == nil {
		c.Dial = new(net.Dialer).DialContext
	}
	return c.Dial(ctx, "tcp", c.Address)
}

func (c Config) tlsConfig() *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		NextProtos:   cmp.Or(c.Versions, Spoken()).Offer(),
		Certificates: []tls.Certificate{c.Signer.TLSCertificate()},
		// The pin takes the place of a certificate authority.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if key, err := keys.PeerKey(state); err != nil || key != c.ServerKey {
				return ErrWrongKey
			}
			return nil
		},
	}
}

// login signs nothing but the TLS handshake, which is bound to this one
// session, so the server has nothing that it could relay to another.
func (c *Conn) login(config *tls.Config) error {
	secured := tls.Client(c.socket, config)
	if err := secured.Handshake(); err != nil {
		return err
	}
	// Only now has the server proved its key, and so that a refusal is its own.
	var err error
	if c.version, err = Agreed(secured.ConnectionState().NegotiatedProtocol); err != nil {
		return err
	}
	c.nats, err = nats.Connect("nats://pinned", // a placeholder: the socket is open already
		nats.SetCustomDialer(handover{guard(secured, c.end)}),
		nats.SkipHostLookup(),
		nats.IgnoreDiscoveredServers(),
		nats.NoReconnect(),
		nats.UserInfo(string(c.lane), ""),
		nats.FlusherTimeout(maxSilence),
		// Pings only draw an answer from an idle server. The guard judges
		// silence, because on a slow link a pong waits behind much data.
		nats.PingInterval(pingInterval),
		nats.MaxPingsOutstanding(math.MaxInt),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.end(err) }),
		nats.ClosedHandler(func(closed *nats.Conn) { c.end(closed.LastError()) }),
	)
	if errors.Is(err, nats.ErrAuthorization) {
		return fmt.Errorf("%w as a %s", ErrRefused, c.lane)
	}
	if err != nil {
		return fmt.Errorf("log in: %w", err)
	}
	id, err := c.nats.GetClientID()
	if err != nil {
		return fmt.Errorf("log in: %w", err)
	}
	c.replyPrefix = ReplyPrefix(c.key, id)
	return c.subscribe(c.replyPrefix+">", c.receive)
}

// handover gives nats.go a connection that is already secured and guarded.
type handover struct{ conn net.Conn }

func (h handover) Dial(string, string) (net.Conn, error) { return h.conn, nil }
func (handover) SkipTLSHandshake() bool                  { return true }
