package bus

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

// Request is one request from a key that was admitted to a lane.
type Request struct {
	Lane link.Lane
	Key  keys.Public
	// Version is the one that the connection has agreed on.
	Version link.Version
	Op      string // a [link.ValidName]
	Body    []byte // the handler's to keep
}

// Config says where to listen, whom to admit and how to answer.
type Config struct {
	Listen string // HOST:PORT; port 0 picks a free one
	Signer keys.Signer
	// Admit decides each login. Calls may overlap. If it kicks the key, the client is
	// turned away for now, and not refused.
	Admit func(lane link.Lane, key keys.Public) bool
	// Handle answers a request with up to [link.MaxPayload] bytes. Each call has
	// its own goroutine and may block; ctx ends at Close. If it panics or
	// returns too much, the client gets [link.ErrFailed].
	Handle func(ctx context.Context, r Request) []byte
	Log    *slog.Logger // nil: silence
	// Versions are those to speak. Zero stands for [link.Spoken].
	Versions link.Versions
	// Limits replaces the [DefaultLimits] of the lanes that it names.
	Limits map[link.Lane]Limits
}

// Server is a listening bus. It is safe for concurrent use.
type Server struct {
	config  Config
	log     *slog.Logger
	address string

	tlsConfig *tls.Config

	nats   *server.Server
	inside []*nats.Conn // our own connections to it
	token  string       // their password
	roster *roster
	waker  *waker
	// stirred tells the sweeper that sockets may have arrived.
	stirred chan struct{}
	// These pace the warnings that strangers can cause.
	mismatches, floods, crowded rate.Sometimes

	life    context.Context
	end     context.CancelFunc
	tasks   tasks // the handlers, the waker and the sweeper; all stop with life
	closing sync.Once
}

// Start returns a server that is accepting connections.
func Start(c Config) (*Server, error) {
	if c.Admit == nil || c.Handle == nil {
		return nil, errors.New("a bus needs both Admit and Handle")
	}
	c.Versions = cmp.Or(c.Versions, link.Spoken())
	s := &Server{
		config:  c,
		log:     cmp.Or(c.Log, slog.New(slog.DiscardHandler)),
		token:   rand.Text(),
		roster:  newRoster(c.Limits),
		waker:   newWaker(),
		stirred: make(chan struct{}, 1),

		crowded:    rate.Sometimes{Interval: time.Minute},
		mismatches: rate.Sometimes{Interval: time.Minute},
		floods:     rate.Sometimes{Interval: time.Minute},
	}
	s.life, s.end = context.WithCancel(context.Background())
	s.tlsConfig = doorman{s}.newTLSConfig()
	if err := s.embed(); err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot listen on %q: %w", c.Listen, err)
	}
	s.tasks.start(s.sweep)
	return s, nil
}

// Address returns the HOST:PORT that the server listens on.
func (s *Server) Address() string { return s.address }

// Wake signals every connection of the key that has asked for wakes. It never
// waits, and does nothing if the key is not connected.
func (s *Server) Wake(key keys.Public) {
	if s.roster.present(key) {
		s.waker.add(key)
	}
}

// Kick cuts every connection of the key, in every lane, logins in progress
// included. Handlers already begun run on, but no reply reaches the key. To
// revoke a key, first make Admit refuse it and then call Kick.
func (s *Server) Kick(key keys.Public) { s.roster.kick(key) }

// KickLanes cuts every connection in some lanes. A login in progress goes on, and
// Admit decides it afresh.
func (s *Server) KickLanes(lanes ...link.Lane) { s.roster.kickLanes(lanes) }

// Connections counts the clients that are logged in.
func (s *Server) Connections() int { return s.roster.sweep(time.Now()) }

// Close cuts all connections, ends the handlers' context and waits for them.
// It may be called again, but not by a handler.
func (s *Server) Close() {
	s.closing.Do(func() {
		// Clients go first, so that none is sent what a cancelled handler says.
		s.roster.shut()
		s.end()
		for _, conn := range s.inside {
			conn.Close()
		}
		if s.nats != nil {
			s.nats.Shutdown()
			s.nats.WaitForShutdown()
		}
		s.tasks.finish()
	})
}
