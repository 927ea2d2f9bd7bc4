package bus

import (
	"fmt"
	"net"
	"strconv"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"example.org/ums/ta/wire/link"
)

// embed starts nats-server: first for our own connections, then for the world.
func (s *Server) embed() error {
	options, err := s.options()
	if err != nil {
		return err
	}
	if s.nats, err = server.NewServer(options); err != nil {
		return err
	}
	log := natsLog{s, make(chan error, 1)}
	s.nats.SetLogger(log, true, false)
	s.nats.Start()

	for _, lane := range link.Lanes() {
		if err := s.readLane(lane); err != nil {
			return err
		}
	}
	wakes, err := s.connectInside()
	if err != nil {
		return err
	}
	s.tasks.start(func() { s.waker.run(s.life, wakes) })

	// nats-server has one set of options, and reads these two as each
	// connection is made. Ours need a long queue, and would wait 50 ms each for
	// a handshake. Nothing is connecting now, so the change races with nothing.
	options.MaxPending = maxPending
	options.TLSHandshakeFirst = true
	s.nats.AcceptLoop(make(chan struct{}))
	select {
	case err := <-log.fatal:
		return err
	default:
		s.address = s.nats.Addr().String()
		return nil
	}
}

func (s *Server) options() (*server.Options, error) {
	host, port, err := splitListen(s.config.Listen)
	if err != nil {
		return nil, err
	}
	return &server.Options{
		Host:       host,
		Port:       port,
		DontListen: true, // until embed says so
		NoSigs:     true,

		TLSConfig:                  s.tlsConfig,
		TLSTimeout:                 loginTimeout.Seconds(),
		AuthTimeout:                loginTimeout.Seconds(),
		CustomClientAuthentication: doorman{s},

		// Headers would let a client have the server publish on its behalf,
		// by message tracing and by "no responders" replies.
		NoHeaderSupport: true,
		NoSystemAccount: true,
		// One slow reader must not hold up the replies of its whole lane.
		NoFastProducerStall: true,

		MaxConn:        maxSockets(),
		MaxPayload:     link.MaxPayload,
		MaxControlLine: maxControlLine,
		MaxSubs:        maxSubscriptions,
		MaxPending:     maxLanePending,
		WriteDeadline:  writeTimeout,
		PingInterval:   pingInterval,
		// nats.go gives up a login if it is pinged first, and one may wait for a cluster's leader.
		DisableShortFirstPing: true,
	}, nil
}

func splitListen(address string) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, fmt.Errorf("write HOST:PORT: %w", err)
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return "", 0, fmt.Errorf("the port must be a number up to 65535, not %q", digits)
	}
	if number == 0 {
		return host, server.RANDOM_PORT, nil
	}
	return host, int(number), nil
}

// connectInside opens an unconfined connection that never leaves the process.
func (s *Server) connectInside() (*nats.Conn, error) {
	conn, err := nats.Connect("",
		nats.InProcessServer(s.nats),
		nats.Token(s.token),
		nats.Timeout(loginTimeout),
		nats.NoReconnect(),
		nats.PingInterval(0),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			s.log.Warn("requests were lost inside the bus", "error", err)
		}),
		nats.ClosedHandler(func(closed *nats.Conn) {
			if s.life.Err() == nil {
				s.log.Error("the bus lost a connection of its own", "error", closed.LastError())
			}
		}),
	)
	if err == nil {
		s.inside = append(s.inside, conn)
	}
	return conn, err
}
