// Package nntp serves a user's shared targets to newsreaders, as newsgroups (RFC
// 3977). Call [New], and then [Server.Serve] for each door.
//
// It keeps nothing on disk: groups, numbers and articles are the user agent's. A
// 240 after a post means that the user's server has committed it.
package nntp

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/login"
)

// The limits that a [Config] has unless it sets others.
const (
	DefaultMaxArticle = 64 << 20
	DefaultPatience   = time.Minute
)

// Config is what a server is made from.
type Config struct {
	Gate *login.Gate
	// MaxArticle bounds one that is posted, in bytes.
	MaxArticle int64
	// Patience is how long a client may stall in the middle of an article or a
	// reply. It has three times that to log in, and thirty between commands.
	Patience time.Duration
	// Log is given no part of any article. The default is [slog.Default].
	Log *slog.Logger
}

// Server is a news server for readers. It is safe for concurrent use.
type Server struct {
	config Config
	// ctx ends when the server is closed, and each door and session with it.
	ctx  context.Context
	stop context.CancelFunc

	mu       sync.Mutex // keeps a session from starting while Close starts to wait
	sessions sync.WaitGroup
}

// New returns a server that has no door yet.
func New(config Config) *Server {
	config.MaxArticle, config.Patience = cmp.Or(config.MaxArticle, DefaultMaxArticle), cmp.Or(config.Patience, DefaultPatience)
	config.Log = cmp.Or(config.Log, slog.Default())
	s := &Server{config: config}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// Serve lets clients in by a door, which it closes. It returns nil once the
// server or the door is closed.
func (s *Server) Serve(d door.Door) error {
	defer d.Close()
	defer context.AfterFunc(s.ctx, func() { d.Close() })()
	for {
		switch conn, err := d.Accept(); {
		case err == nil:
			s.admit(conn, d)
		case errors.Is(err, net.ErrClosed):
			return nil
		default: // Such as a lack of file descriptors, which passes.
			s.config.Log.Error("cannot accept an NNTP connection", "error", err)
			select {
			case <-time.After(time.Second):
			case <-s.ctx.Done():
			}
		}
	}
}

func (s *Server) admit(conn net.Conn, d door.Door) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		conn.Close()
		return
	}
	s.sessions.Go(func() { serve(s.ctx, s.config, conn, d) })
}

// Close ends every connection, and waits until their logins are closed.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.sessions.Wait()
	return nil
}
