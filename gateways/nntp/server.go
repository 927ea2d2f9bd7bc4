// Package nntp serves a user's shared targets to newsreaders, as newsgroups (RFC
// 3977). Call [New], and then [Server.Serve] for each door.
//
// It keeps nothing on disk: groups, numbers and articles are the user agent's. A
// 240 after a post means that the user's server has committed it.
package nntp

import (
	"cmp"
	"context"
	"log/slog"
	"net"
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
type Server struct{ *door.Usher }

// New returns a server that has no door yet.
func New(config Config) *Server {
	config.MaxArticle, config.Patience = cmp.Or(config.MaxArticle, DefaultMaxArticle), cmp.Or(config.Patience, DefaultPatience)
	config.Log = cmp.Or(config.Log, slog.Default())
	session := func(ctx context.Context, conn net.Conn, d door.Door) { serve(ctx, config, conn, d) }
	return &Server{door.NewUsher("NNTP", config.Log, session)}
}
