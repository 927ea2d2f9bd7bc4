// Package smtp is the gateway for submission (RFC 6409): a mail client logs in,
// and hands over mail that its user's agent seals and sends. Call [New], and
// then [Server.Serve] for each door.
//
// A 250 after the message means that the user's server has committed it. Nothing
// is written to disk unsealed. No Received field is added, so the mail does not
// tell where its writer was.
package smtp

import (
	"cmp"
	"log/slog"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/internal/smtpd"
	"example.org/ums/gateways/login"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// Config describes a server.
type Config struct {
	Gate *login.Gate
	// Hostname is its name in the greeting.
	Hostname string
	// MaxSize is that of the largest message, in bytes. The default is
	// [tism.MaxSize]. Internet mail has a lower limit, which the agent applies.
	MaxSize int64
	// Log may be nil.
	Log *slog.Logger
}

// Server takes mail from clients that have logged in.
type Server struct{ smtpd *smtpd.Server }

// New returns a server that has no door yet.
func New(config Config) *Server {
	return &Server{smtpd.New(smtpd.Config{
		Hostname:      cmp.Or(config.Hostname, "localhost"),
		MaxSize:       cmp.Or(config.MaxSize, tism.MaxSize),
		MaxRecipients: ua.MaxRecipients,
		UTF8:          true,
		Log:           config.Log,
		Open:          func(client *smtpd.Client) smtpd.Session { return &session{gate: config.Gate, client: client} },
	})}
}

// Serve lets clients in at d until Close, when it closes d and returns nil.
func (s *Server) Serve(d door.Door) error { return s.smtpd.Serve(d) }

// Close closes the doors, ends every connection and waits for them. A message
// that has arrived whole is given a few seconds to be sent and answered.
func (s *Server) Close() error { return s.smtpd.Close() }
