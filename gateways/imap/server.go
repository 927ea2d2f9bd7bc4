// Package imap serves a user's folders to mail clients, by IMAP4rev1 (RFC 3501)
// and IMAP4rev2 (RFC 9051). Call [New], and then [Server.Serve] for each door.
//
// It keeps nothing on disk: folders, numbers and flags are the user agent's, and
// a change is durable there before it is confirmed. go-imap reads the commands,
// behind a guard that frames them, and calls a session's methods.
package imap

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/imap/internal/guard"
	"example.org/ums/gateways/login"
)

// MaxMessage bounds a message that a client appends.
const MaxMessage = 1 << 30

// capabilities are those of the library and the session. The guard adds its own.
var capabilities = strings.Fields(`IMAP4rev1 IMAP4rev2 SASL-IR ENABLE IDLE UNSELECT NAMESPACE UIDPLUS MOVE
	ESEARCH SEARCHRES LIST-EXTENDED LIST-STATUS CHILDREN SPECIAL-USE STATUS=SIZE BINARY UTF8=ACCEPT`)

// Config is what a server is made from.
type Config struct {
	Gate *login.Gate
	// Log is given no part of any message. The default is [slog.Default].
	Log *slog.Logger
}

// Server is an IMAP server. It is safe for concurrent use.
type Server struct {
	gate     *login.Gate
	log      *slog.Logger
	library  *imapserver.Server
	accounts accounts
	broken   broken
	// ctx ends when the server is closed, and each door and session with it.
	ctx  context.Context
	stop context.CancelFunc

	mu       sync.Mutex // keeps a session from starting while Close starts to wait
	sessions sync.WaitGroup
}

// New returns a server that has no door yet.
func New(config Config) *Server {
	s := &Server{gate: config.Gate, log: config.Log}
	if s.log == nil {
		s.log = slog.Default()
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.library = imapserver.New(&imapserver.Options{
		Caps:         imap.CapSet{imap.CapIMAP4rev1: {}, imap.CapIMAP4rev2: {}, imap.CapLiteralPlus: {}},
		InsecureAuth: true, // It cannot see the TLS below the guard, which refuses in its stead.
		Logger:       libraryLog{s.log},
		NewSession: func(conn *imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			session := conn.NetConn().(connection).session
			session.library = conn
			return session, nil, nil
		},
	})
	return s
}

// Serve lets clients in by a door, which it closes. It returns nil once the
// server or the door is closed.
func (s *Server) Serve(d door.Door) error {
	defer d.Close()
	defer context.AfterFunc(s.ctx, func() { d.Close() })()
	return s.library.Serve(entrance{d, s})
}

// Close ends every connection, and waits until their logins are closed.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.sessions.Wait()
	return nil
}

// entrance gives the library guarded connections.
type entrance struct {
	door.Door
	server *Server
}

// connection takes a session past the library, which hands it back in NewSession.
type connection struct {
	*guard.Conn
	session *session
}

func (e entrance) Accept() (net.Conn, error) {
	conn, err := e.Door.Accept()
	if err != nil {
		return nil, err
	}
	e.server.mu.Lock()
	defer e.server.mu.Unlock()
	if e.server.ctx.Err() != nil {
		conn.Close()
		return nil, net.ErrClosed
	}
	e.server.sessions.Add(1)
	session := newSession(e.server, conn, e.Door)
	return connection{session.conn, session}, nil
}

// libraryLog hears of panics, which the library confines to their connections,
// and of every client that breaks off or talks nonsense. What it has to say of
// those repeats the nonsense, which may be a password or a line of a message.
type libraryLog struct{ log *slog.Logger }

func (l libraryLog) Printf(format string, args ...any) {
	if strings.HasPrefix(format, "panic") || strings.HasPrefix(format, "accept") {
		l.log.Error("IMAP connection failed", "error", fmt.Sprintf(format, args...))
		return
	}
	what, _, _ := strings.Cut(format, ":")
	l.log.Debug("an IMAP client has broken off or talked nonsense", "error", strings.Replace(what, "%v", "a", 1))
}
