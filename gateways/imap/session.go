package imap

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-sasl"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/imap/internal/guard"
	"example.org/ums/gateways/login"
	"example.org/ums/ua"
)

// session is one connection. The library calls its methods one at a time, each
// only in the state that it is for. They fail with an [*imap.Error], or because
// the connection has.
type session struct {
	server  *Server
	conn    *guard.Conn
	library *imapserver.Conn
	// ctx ends with the server, the password or the connection. Its cause is
	// what the client is told.
	ctx context.Context
	end context.CancelCauseFunc

	// These two are nil before a login.
	agent   *ua.Login
	account *account
	// selected is nil if no folder is, or if the client has deleted that.
	selected *selection
	// line is the memory for one response.
	line []byte
	// idling is held by Idle, for which the library does not wait if the
	// connection fails.
	idling sync.Mutex
}

var _ interface {
	imapserver.SessionIMAP4rev2
	imapserver.SessionSASL
	imapserver.SessionAppendLimit
} = (*session)(nil)

var errRevoked = errors.New("the password has been removed")

func newSession(server *Server, conn net.Conn, d door.Door) *session {
	s := &session{server: server}
	s.conn = guard.New(conn, guard.Config{
		Door: d, Capabilities: capabilities, Mechanisms: login.Mechanisms(), MaxMessage: MaxMessage, Quota: s.quota,
	})
	s.ctx, s.end = context.WithCancelCause(server.ctx)
	context.AfterFunc(s.ctx, func() {
		switch {
		case errors.Is(context.Cause(s.ctx), errRevoked):
			s.conn.Bye("[EXPIRED] This login has ended; its password may have been removed")
		case server.ctx.Err() != nil:
			s.conn.Bye("[UNAVAILABLE] The server is stopping")
		}
	})
	return s
}

func (s *session) Close() error {
	defer s.server.sessions.Done()
	defer s.conn.Close()
	s.end(net.ErrClosed)
	s.idling.Lock()
	defer s.idling.Unlock()
	if s.agent == nil {
		return nil
	}
	defer s.agent.Close()
	defer s.server.accounts.leave(s.agent.Agent)
	return s.Unselect()
}

func (s *session) Login(name, password string) error {
	return s.admit(s.server.gate.Login(s.ctx, s.conn.RemoteAddr(), name, password))
}

func (*session) AuthenticateMechanisms() []string { return login.Mechanisms() }

func (s *session) Authenticate(mechanism string) (sasl.Server, error) {
	exchange, ok := s.server.gate.SASL(s.ctx, s.conn.RemoteAddr(), mechanism, s.admit)
	if !ok {
		return nil, no(imap.ResponseCodeCannot, "Use PLAIN or LOGIN")
	}
	return exchange, nil
}

func (s *session) admit(agent *ua.Login, err error) error {
	if err != nil {
		return loginReply(err)
	}
	s.agent, s.account = agent, s.server.accounts.enter(agent.Agent)
	go func() {
		select {
		case <-agent.Revoked:
			s.end(errRevoked)
		case <-s.ctx.Done():
		}
	}()
	return nil
}

// rev2 reports whether the client has left IMAP4rev1 behind.
func (s *session) rev2() bool { return s.library.EnabledCaps().Has(imap.CapIMAP4rev2) }

func (s *session) quota() (guard.Quota, error) {
	s.agent.Refresh(s.ctx)
	account, err := s.agent.Account(s.ctx)
	return guard.Quota{Used: account.Used, Limit: account.Quota}, s.reply(err)
}

// confirm concludes a change, which the user's other devices can then see.
func (s *session) confirm(err error) error {
	if err == nil {
		s.agent.Refresh(s.ctx)
	}
	return s.reply(err)
}
