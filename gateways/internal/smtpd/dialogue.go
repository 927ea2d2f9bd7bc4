package smtpd

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/emersion/go-smtp"

	"example.org/ums/gateways/door"
)

// What a client may do between one accepted message and the next. There is room
// for a message whose every recipient is refused, and for one with very many.
const (
	maxRefusals = 128
	maxCommands = 5000
)

var (
	errTiresome = Refuse(421, "4.7.0", "Too many errors or idle commands; connect again")
	errControl  = Refuse(500, "5.5.2", "A command cannot have control characters")
	errInClear  = Refuse(538, "5.7.11", "A password needs TLS here; use STARTTLS") // RFC 4954 section 6
)

// dialogue is the connection as go-smtp sees it: one checked command at a time,
// and never a message. Left to read those itself, the library bounds their lines
// as it does commands, misses the dot after CR CR LF, and takes what follows a
// timeout for commands. To stand between it and the client, the dialogue has to
// be above TLS, and so STARTTLS ends one dialogue and begins another.
type dialogue struct {
	net.Conn // for its addresses
	server   *Server
	line     *line
	client   Client
	offerTLS bool
	private  bool // a password is safe on it

	next    []byte // what the library has yet to read
	held    []byte // a command that cut a chunked message short
	chunk   *chunk // set while a BDAT is presented as DATA
	mute    bool   // drop the library's next reply
	inSASL  bool   // the next line answers a challenge, and is no command
	ready   bool   // a recipient has been accepted
	upgrade bool   // the client asked for TLS

	commands, refusals int

	handed bool // Accept has given the dialogue out
	end    func()
	ended  chan struct{}
}

func (s *Server) serve(socket net.Conn, at door.Door) {
	listening, dismiss := context.WithCancelCause(s.listening)
	defer dismiss(nil)
	defer context.AfterFunc(listening, func() { _ = socket.SetReadDeadline(time.Now()) })()
	defer context.AfterFunc(s.working, func() { time.AfterFunc(lastWord, func() { socket.Close() }) })()
	l := newLine(listening, socket)
	defer l.hangUp()

	client := Client{Addr: socket.RemoteAddr(), Dismiss: dismiss, by: s.config.Hostname}
	if !at.Implicit {
		if upgrade := s.converse(l, at, client); !upgrade {
			return
		}
		l.say(Refuse(220, "2.0.0", "Ready to start TLS"))
	}
	var err error
	if client.TLS, err = l.secure(at.TLS); err != nil {
		s.config.Log.Debug("TLS handshake failed", "client", client.Addr, "error", err)
		return
	}
	s.converse(l, at, client)
}

// converse runs the library over one dialogue, and reports whether STARTTLS ended it.
func (s *Server) converse(l *line, at door.Door, client Client) bool {
	secure := client.TLS != nil
	d := &dialogue{
		Conn: l.socket, server: s, line: l, client: client,
		offerTLS: at.TLS != nil && !secure,
		private:  secure || at.Loopback,
		mute:     secure && !at.Implicit, // There is no second greeting.
		ended:    make(chan struct{}),
	}
	d.end = sync.OnceFunc(func() { close(d.ended) })

	library := smtp.NewServer(d)
	library.Domain = s.config.Hostname
	library.MaxMessageBytes = s.config.MaxSize
	library.MaxRecipients = s.config.MaxRecipients
	library.MaxLineLength = 0
	library.EnableSMTPUTF8 = s.config.UTF8
	library.AllowInsecureAuth = d.private
	library.ErrorLog = slog.NewLogLogger(s.config.Log.Handler(), slog.LevelError)
	if d.offerTLS {
		library.TLSConfig = at.TLS
	}
	// Serve returns once the dialogue is closed, and Shutdown once it is let go.
	_ = library.Serve(d)
	_ = library.Shutdown(context.Background())
	return d.upgrade
}

// Accept makes the dialogue a listener whose one connection is itself.
func (d *dialogue) Accept() (net.Conn, error) {
	if !d.handed {
		d.handed = true
		return d, nil
	}
	<-d.ended
	return nil, net.ErrClosed
}

func (d *dialogue) Addr() net.Addr { return d.LocalAddr() }

func (d *dialogue) Close() error {
	d.end()
	return nil
}

// Read gives the library its next command.
func (d *dialogue) Read(p []byte) (int, error) {
	for len(d.next) == 0 {
		if !d.advance() {
			return 0, io.EOF
		}
	}
	n := copy(p, d.next)
	d.next = d.next[n:]
	return n, nil
}

// advance reads a command, and either deals with it or leaves it in d.next. It
// reports whether the dialogue goes on.
func (d *dialogue) advance() bool {
	select {
	case <-d.ended:
		return false
	default:
	}
	if d.commands++; d.commands > maxCommands || d.refusals >= maxRefusals {
		_ = d.line.fail(errTiresome)
		return false
	}
	d.line.due = time.Now().Add(patience)
	text := d.held
	if d.held = nil; text == nil {
		var err error
		if text, err = d.line.command(); err != nil {
			return false
		}
	}
	switch {
	case d.inSASL:
		d.next = text
	case bytes.ContainsFunc(bytes.TrimRight(text, "\r\n"), isControl):
		d.refusals++
		d.line.say(errControl)
	case d.offerTLS && isVerb(text, "STARTTLS"):
		d.upgrade = true
		return false
	case !d.private && isVerb(text, "AUTH"):
		d.refusals++
		d.line.say(errInClear)
	case isVerb(text, "BDAT"):
		return d.presentChunk(text) == nil
	default:
		d.next = text
	}
	return true
}

// Write takes one line of a reply from the library.
func (d *dialogue) Write(reply []byte) (int, error) {
	if d.mute || d.line.over() {
		d.mute = false
		return len(reply), nil
	}
	d.inSASL = bytes.HasPrefix(reply, []byte("334"))
	if bytes.HasPrefix(reply, []byte("5")) {
		d.refusals++
	}
	n, err := d.line.out.Write(reply)
	if bytes.HasPrefix(reply, []byte("421 ")) { // RFC 5321 section 3.8
		d.end()
	}
	if err == nil && d.commands == 0 { // The answer to a message waits for nothing.
		err = d.line.out.Flush()
	}
	return n, err
}

func isControl(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }

// isVerb is as lax as the library, so that no spelling of a verb gets past.
func isVerb(command []byte, verb string) bool {
	return bytes.HasPrefix(bytes.ToUpper(command), []byte(verb))
}
