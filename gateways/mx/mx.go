// Package mx receives mail from the internet, checks it, and hands it to the post
// office to be sealed.
//
// Make a [Server] with [New], and serve it at a door. It answers 250 only once the
// message is on disk, sealed, or the old server has taken it. It has no queue, so
// it relays nothing and never sends a report. What is stored is the gateway's trace
// fields and then the message as it came, with CRLF for each bare LF.
//
// A client on loopback is taken for a filter in front, which has made the checks
// that need the sender's address: it causes no DNS look-up, and its word that a
// message is spam is believed.
package mx

import (
	"cmp"
	"context"
	"log/slog"
	"net"

	"golang.org/x/sync/semaphore"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/internal/lookup"
	"example.org/ums/gateways/internal/smtpd"
	"example.org/ums/gateways/mx/internal/hold"
	"example.org/ums/gateways/mx/internal/origin"
	"example.org/ums/tism"
	"example.org/ums/ua/office"
)

// DefaultMaxSize is the size of the largest message, unless a [Config] names another.
const DefaultMaxSize = smtpd.DefaultMaxSize

const (
	// minBudget is the memory for messages that are being checked or sealed. It
	// is raised to hold four of the largest.
	minBudget = 256 << 20
	// maxPassing bounds the connections to the old server. That also ends the
	// recursion if its address leads back here.
	maxPassing = 256
)

// Office is what the gateway needs of an [office.Office].
type Office interface {
	Find(ctx context.Context, address string, size int64) (office.Addressee, error)
	Deliver(ctx context.Context, mail office.Incoming) (tism.ID, error)
}

// Config describes a gateway. It needs Hostname and Office.
type Config struct {
	// Hostname is the name that the MX records give.
	Hostname string
	Office   Office
	// MaxSize is the size of the largest message that passes, in bytes.
	MaxSize int64
	// Resolver answers for SPF, DKIM and DMARC. nil is the system's.
	Resolver *net.Resolver
	// Milters see each message in turn. Each is HOST:PORT, or the path of a
	// socket, which has a slash. While one is out of action, mail is deferred.
	Milters []string
	// OldServer is the HOST:PORT that takes mail for names unknown here. It
	// needs Dial, which connects to it.
	OldServer string
	Dial      func(ctx context.Context, network, address string) (net.Conn, error)
	// Log gets a line for each message, with its envelope and none of its content.
	Log *slog.Logger
}

// Server is the gateway.
type Server struct {
	config  Config
	smtp    *smtpd.Server
	checker origin.Checker
	budget  *hold.Budget
	sources sources
	passing *semaphore.Weighted
}

// New returns a gateway that has no door yet.
func New(config Config) *Server {
	config.MaxSize = cmp.Or(config.MaxSize, DefaultMaxSize)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	s := &Server{
		config:  config,
		checker: origin.Checker{Resolver: lookup.Careful(config.Resolver)},
		budget:  hold.NewBudget(max(minBudget, 4*config.MaxSize)),
		passing: semaphore.NewWeighted(maxPassing),
	}
	s.smtp = smtpd.New(smtpd.Config{Hostname: config.Hostname, MaxSize: config.MaxSize, UTF8: true, Open: s.open, Log: config.Log})
	return s
}

// Serve takes mail at d until Close, when it closes d and returns nil.
func (s *Server) Serve(d door.Door) error { return s.smtp.Serve(d) }

// Close closes the doors, ends every connection and waits for them.
func (s *Server) Close() error { return s.smtp.Close() }
