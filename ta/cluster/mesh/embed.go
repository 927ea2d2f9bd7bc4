package mesh

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const (
	handshakeTimeout = 5 * time.Second
	// A route is dropped when this many pings in a row have had no answer.
	pingInterval = time.Second
	pingsOut     = 4

	// noPort keeps nats-server from listening for clients. Its own option for
	// that, DontListen, also keeps it from ever starting its routes.
	noPort = -2
	// noLimit is more than any disk, and small enough for nats-server to add up.
	noLimit = 1 << 56

	// With no port for clients, a user's name only chooses an account.
	nodeUser, systemUser = "node", "system"
)

// embed starts nats-server, and connects to it within the process.
func (m *Mesh) embed() error {
	door := newDoor(m)
	options, err := m.options(door)
	if err != nil {
		return err
	}
	if m.server, err = server.NewServer(options); err != nil {
		return err
	}
	log := newNATSLog(m)
	m.server.SetLogger(log, false, false)
	m.server.Start()
	// The routes' port is opened in the background.
	for m.server.ClusterAddr() == nil {
		select {
		case err := <-log.fatal:
			return fmt.Errorf("cannot start this node's part of the cluster: %w; stop what has that address or, if it is not this machine's own, set listen under [cluster]", err)
		case <-time.After(time.Millisecond):
		}
	}
	inside := nats.InProcessServer(m.server)
	if m.system, err = m.dial("", inside, nats.UserInfo(systemUser, systemUser)); err != nil {
		return err
	}
	m.tasks.Go(door.watch)
	return m.connect("", inside, nats.UserInfo(nodeUser, nodeUser))
}

func (m *Mesh) options(door *door) (*server.Options, error) {
	listen := cmp.Or(m.config.Listen, m.config.Name)
	host, digits, err := net.SplitHostPort(listen)
	port, _ := strconv.ParseUint(digits, 10, 16)
	if err != nil || port == 0 {
		return nil, fmt.Errorf("the cluster's address %q is not HOST:PORT", listen)
	}
	system := server.NewAccount("system")
	return &server.Options{
		// JetStream knows a server by its name, so a wiped node takes its old place.
		ServerName: m.config.Name,
		Tags:       []string{placeTag(m.config.Name)},
		Host:       "127.0.0.1",
		Port:       noPort,
		NoSigs:     true,
		MaxPayload: maxPayload,

		Accounts:      []*server.Account{system},
		SystemAccount: system.Name,
		Users: []*server.User{
			{Username: nodeUser, Password: nodeUser},
			{Username: systemUser, Password: systemUser, Account: system},
		},
		AuthTimeout: time.Minute.Seconds(),

		JetStream:              true,
		StoreDir:               m.config.Dir,
		SyncAlways:             true,
		JetStreamMaxStore:      noLimit,
		JetStreamMaxMemory:     noLimit,
		DisableJetStreamBanner: true,

		Routes: m.routes(door.standing() != settled),
		Cluster: server.ClusterOpts{
			Name:       "ums",
			Host:       host,
			Port:       int(port),
			Advertise:  m.config.Name,
			TLSConfig:  door.tlsConfig(),
			TLSTimeout: handshakeTimeout.Seconds(),
			// One connection for our account, beside the one for Raft.
			PoolSize:     1,
			Compression:  server.CompressionOpts{Mode: server.CompressionOff},
			PingInterval: pingInterval,
			MaxPingsOut:  pingsOut,
			// A node that was learned of from another is dialled once a second for a week.
			ConnectRetries: 7 * 24 * 60 * 60,
		},
	}, nil
}

// routes lists the nodes to dial. JetStream wants at least one, and on its
// first start takes their number for that of the servers which must all agree
// to begin. A route to the node itself counts, and is otherwise ignored.
func (m *Mesh) routes(fresh bool) []*url.URL {
	names := append([]string{m.config.Name}, m.config.Routes...)
	slices.Sort(names)
	names = slices.Compact(names)
	for fresh && len(names) < copies {
		names = append(names, m.config.Name)
	}
	routes := make([]*url.URL, len(names))
	for i, name := range names {
		routes[i] = &url.URL{Scheme: "nats-route", Host: name}
	}
	return routes
}
