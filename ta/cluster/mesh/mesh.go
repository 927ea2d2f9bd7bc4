// Package mesh connects the nodes of one target agent. It gives each of them
// JetStream and sealed calls to the others, over a NATS cluster that the nodes
// embed or over one that someone else runs.
package mesh

import (
	"cmp"
	"context"
	"encoding/hex"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.org/ums/keys"
)

// copies is how many servers hold each stream.
const copies = 3

// Config says how a node reaches the others.
type Config struct {
	// Dir is where the embedded server keeps its folder "jetstream".
	Dir    string
	Domain keys.Domain
	// Secret is the same on all nodes of a cluster, and known to nobody else.
	Secret keys.Secret
	// Name is the HOST:PORT at which other nodes reach this one. Listen is
	// where it binds, if that differs.
	Listen, Name string
	// Routes are the names of other nodes. One that answers leads to the rest.
	Routes []string
	// Founder is set on the one node that the cluster starts from. No others
	// start a cluster without it.
	Founder bool
	// External, if set, takes the place of the embedded server.
	External *External
	Log      *slog.Logger
}

// Mesh is one node's connection to the others.
type Mesh struct {
	config    Config
	log       *slog.Logger
	tag       string // sets this agent's streams and subjects apart
	cipher    keys.Cipher
	replicas  int
	conn      *nats.Conn
	jetStream jetstream.JetStream
	refused   chan error

	server *server.Server // nil unless embedded
	system *nats.Conn     // in the system account; nil if that is closed to us

	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup
}

// Open starts this node's part of the mesh. It does not wait for other nodes.
func Open(ctx context.Context, c Config) (*Mesh, error) {
	m := newMesh(c, copies)
	if c.External != nil {
		return m.opened(m.attach(ctx))
	}
	return m.opened(m.embed())
}

// Over returns a mesh on a lone server in this process, which keeps one copy
// of everything. It is for tests.
func Over(lone nats.InProcessConnProvider, c Config) (*Mesh, error) {
	m := newMesh(c, 1)
	return m.opened(m.connect("", nats.InProcessServer(lone)))
}

func newMesh(c Config, replicas int) *Mesh {
	c.Secret = c.Secret.Derive("mesh", []byte(c.Domain))
	tag := c.Secret.Commit("mesh tag")
	m := &Mesh{
		config:   c,
		log:      cmp.Or(c.Log, slog.New(slog.DiscardHandler)),
		tag:      hex.EncodeToString(tag[:6]),
		cipher:   c.Secret.Cipher("mesh call"),
		replicas: replicas,
		refused:  make(chan error, 1),
	}
	m.life, m.end = context.WithCancel(context.Background())
	return m
}

func (m *Mesh) opened(err error) (*Mesh, error) {
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Mesh) connect(urls string, options ...nats.Option) (err error) {
	if m.conn, err = m.dial(urls, options...); err != nil {
		return err
	}
	m.jetStream, err = jetstream.New(m.conn)
	return err
}

func (m *Mesh) dial(urls string, options ...nats.Option) (*nats.Conn, error) {
	return nats.Connect(urls, append([]nats.Option{
		nats.Name("umsd " + m.config.Name),
		nats.CustomInboxPrefix(m.Subject("inbox")),
		nats.Timeout(handshakeTimeout),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(100 * time.Millisecond),
		nats.ReconnectJitter(100*time.Millisecond, 100*time.Millisecond),
		nats.IgnoreAuthErrorAbort(),
		// What cannot be sent now must fail now, not turn up in another term.
		nats.ReconnectBufSize(-1),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if m.life.Err() == nil {
				m.log.Warn("messages between nodes were lost", "error", err)
			}
		}),
	}, options...)...)
}

// Conn returns the connection, which reconnects for ever.
func (m *Mesh) Conn() *nats.Conn { return m.conn }

// JetStream returns the cluster's JetStream, which may have no leader yet.
func (m *Mesh) JetStream() jetstream.JetStream { return m.jetStream }

// Replicas returns how many copies a stream must be made with.
func (m *Mesh) Replicas() int { return m.replicas }

// Stream returns a name for a stream or bucket that is this agent's alone, also
// in a shared NATS cluster.
func (m *Mesh) Stream(name string) string { return "ums_" + m.tag + "_" + name }

// Subject returns a subject that is this agent's alone.
func (m *Mesh) Subject(parts ...string) string {
	return strings.Join(append([]string{"ums", m.tag}, parts...), ".")
}

// Token makes one part of a subject from a node's name.
func Token(node string) string { return hex.EncodeToString([]byte(node)) }

// Refused tells why this node cannot be part of the cluster, if it cannot.
func (m *Mesh) Refused() <-chan error { return m.refused }

func (m *Mesh) refuse(why error) {
	select {
	case m.refused <- why:
	default:
	}
}

// Close ends the connections, and stops the embedded server.
func (m *Mesh) Close() {
	m.end()
	m.conn.Close()
	m.system.Close()
	m.tasks.Wait()
	if m.server != nil {
		m.server.Shutdown()
		m.server.WaitForShutdown()
	}
}
