// Package irc serves a user's conversations to IRC clients (RFC 2812, and IRCv3):
// shared targets are channels, and private messages are sealed mail. Call [New],
// and then [Server.Serve] for each door.
//
// Connections pass each other no posts. Each takes them from its user's agent at its
// client's pace, so one that stalls holds up no other, and reads no faster than the
// agent makes its lines durable.
package irc

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/irc/internal/bookmark"
	"example.org/ums/gateways/login"
)

// Config describes a server. Only Gate is needed.
type Config struct {
	Gate *login.Gate
	// Hostname is the source of the server's own lines.
	Hostname string
	// Patience is how long a client has to log in, to take a write, and to answer a
	// PING. The default is a minute.
	Patience time.Duration
	// Replay is how many missed posts of one conversation a client is sent before it
	// skips to the last few. The default is 20,000.
	Replay int
	// Log is given no part of any message.
	Log *slog.Logger
}

// Server is an IRC server. It is safe for concurrent use.
type Server struct {
	*door.Usher
	config     Config
	started    time.Time
	bookmarks  bookmark.Shelf
	siblings   siblings
	neighbours neighbours
}

// New returns a server that has no door yet.
func New(config Config) *Server {
	const maxHostname = 63 // RFC 2812 section 1.1
	if config.Hostname == "" || len(config.Hostname) > maxHostname {
		config.Hostname = "ums.invalid"
	}
	config.Patience, config.Log = cmp.Or(config.Patience, time.Minute), cmp.Or(config.Log, slog.Default())
	config.Replay = cmp.Or(config.Replay, usualReplay)
	s := &Server{config: config, started: time.Now()}
	s.Usher = door.NewUsher("IRC", config.Log, s.attend)
	return s
}

func (s *Server) attend(ctx context.Context, conn net.Conn, d door.Door) {
	// grace is how long a session has to say goodbye when the server closes.
	const grace = 2 * time.Second
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { conn.Close() }) })()
	newSession(ctx, s, conn, d).run()
}
