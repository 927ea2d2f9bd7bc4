// Package tatest runs real target agents inside a test: each with its own NATS
// server and bbolt file, on loopback, behind links that the test can cut.
//
// [Start] makes a [Server] and [Connect] makes two of them peers. When the test
// ends, every store is checked as `umsd check` would.
package tatest

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/wire"
)

// Server is a target agent that a test can stop and start.
type Server struct {
	// Config is used each time that it starts.
	Config ta.Config
	// Phrase is the organisation's recovery phrase.
	Phrase keys.Phrase
	// Door is the link by which users, and agents found through DNS, reach it.
	Door *Link

	t       testing.TB
	prepare func(*ta.Agent)
	agent   atomic.Pointer[ta.Agent]
	ahead   atomic.Int64 // how far its clock is, as a time.Duration
}

// Start makes a server for a domain, after each option has had its say.
// It looks nothing up in DNS unless an option says so.
func Start(t testing.TB, domain keys.Domain, options ...func(*ta.Config)) *Server {
	t.Helper()
	s := &Server{t: t, Phrase: keys.NewPhrase()}
	s.Door = NewLink(t, s.address)
	s.Config = ta.Config{
		Dir: t.TempDir(), Domain: domain, Advertise: []string{s.Door.Address()}, Clock: s.Now,
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)).With("server", domain),
	}
	for _, option := range options {
		option(&s.Config)
	}
	if err := ta.Init(s.Config.Dir, domain, s.Phrase); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Stop()
		s.check()
	})
	s.Restart()
	return s
}

// Agent returns the running agent, or nil while the server is stopped.
func (s *Server) Agent() *ta.Agent { return s.agent.Load() }

func (s *Server) address() string {
	if agent := s.Agent(); agent != nil {
		return agent.Address()
	}
	return ""
}

// Stop stops the server, if it is running.
func (s *Server) Stop() {
	if agent := s.agent.Swap(nil); agent != nil {
		if err := agent.Close(); err != nil {
			s.t.Error(err)
		}
	}
}

// Restart starts the server, stopping it first if it is running.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	agent, err := ta.Open(s.Config)
	if err != nil {
		s.t.Fatal(err)
	}
	s.agent.Store(agent)
	if s.prepare != nil {
		s.prepare(agent)
	}
	if err := agent.Listen("127.0.0.1:0"); err != nil {
		s.t.Fatal(err)
	}
}

// Prepare restarts the server, and from now on calls prepare before each Listen.
// That is the time to set a relay.
func (s *Server) Prepare(prepare func(*ta.Agent)) {
	s.t.Helper()
	s.prepare = prepare
	s.Restart()
}

var errStopped = errors.New("the server is stopped")

// Request makes the server the operator's [wire.Caller], across restarts.
func (s *Server) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	if agent := s.Agent(); agent != nil {
		return agent.Console().Request(ctx, op, body)
	}
	return nil, errStopped
}

// Dial is [ta.Agent.Dial], across restarts.
func (s *Server) Dial(key keys.Public) (wire.Line, error) {
	if agent := s.Agent(); agent != nil {
		return agent.Dial(key)
	}
	return nil, errStopped
}

// Now is the server's clock.
func (s *Server) Now() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }

// Advance moves the server's clock on.
func (s *Server) Advance(d time.Duration) { s.ahead.Add(int64(d)) }

// Operate makes one of the operator's requests, which must succeed.
func Operate[Q, R any](s *Server, op wire.Op[Q, R], request Q) R {
	s.t.Helper()
	reply, err := op.Call(context.Background(), s.Agent().Console(), request)
	if err != nil {
		s.t.Fatalf("%s at %s: %v", op.Name, s.Config.Domain, err)
	}
	return reply
}

// AddUser makes an account, and returns its join link.
func (s *Server) AddUser(name keys.Name) wire.JoinLink {
	s.t.Helper()
	return Operate(s, wire.AddUser, wire.AddUserRequest{Name: name})
}

func (s *Server) check() {
	console, err := ta.OpenConsole(context.Background(), s.Config)
	if err != nil {
		s.t.Errorf("checking %s: %v", s.Config.Domain, err)
		return
	}
	findings, err := wire.Check.Call(context.Background(), console, wire.Nothing{})
	if err = errors.Join(err, console.Close()); err != nil || findings.Faults > 0 {
		s.t.Errorf("checking %s: %v %q", s.Config.Domain, err, findings.Damage)
	}
}

// Peering is the two links between two servers.
type Peering struct {
	// Forth carries what the first server dials; Back, what the second does.
	Forth, Back *Link
}

// Connect gives two servers each other's peer links.
func Connect(a, b *Server) Peering {
	a.t.Helper()
	return Peering{a.Trust(b), b.Trust(a)}
}

// Trust gives the server a peer link to another, and returns the link that
// it leads over.
func (s *Server) Trust(other *Server) *Link {
	s.t.Helper()
	link, peer := NewLink(s.t, other.address), other.Agent().Link()
	peer.Endpoints = []string{link.Address()}
	Operate(s, wire.AddPeer, peer)
	return link
}

// Cut parts the two servers. Their users still reach their own.
func (p Peering) Cut() {
	p.Forth.Cut()
	p.Back.Cut()
}

// Heal undoes Cut.
func (p Peering) Heal() {
	p.Forth.Heal()
	p.Back.Heal()
}
