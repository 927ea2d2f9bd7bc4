// Package link is one client's connection: bounded lines in, and buffered lines out.
package link

import (
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/ergochat/irc-go/ircmsg"
	"github.com/ergochat/irc-go/ircreader"

	"example.org/ums/gateways/irc/internal/prose"
)

const (
	// MaxLine bounds a line that is sent, with its CRLF and without its tags (RFC
	// 2812 section 2.3).
	MaxLine = 512
	// MaxInput bounds a line that is read, with its tags. Text past MaxLine is taken
	// whole, since cutting it would lose what was said.
	MaxInput = 8 << 10
	// flushAt is how much output gathers before it is written unasked.
	flushAt = 32 << 10
)

// ErrTooLong is the flaw of a line of more than [MaxInput].
var ErrTooLong = ircreader.ErrReadQ

// Link is a connection. One goroutine may read while another sends.
type Link struct {
	conn net.Conn
	in   ircreader.Reader
	// skipping is set while the rest of a line that is too long goes by.
	skipping bool

	out      []byte
	patience time.Duration
	failure  error
}

// New takes over a connection. A write that is not taken within patience fails it.
func New(conn net.Conn, patience time.Duration) *Link {
	l := &Link{patience: patience}
	l.use(conn)
	return l
}

func (l *Link) use(conn net.Conn) {
	l.conn = conn
	l.in.Initialize(conn, MaxInput/2, MaxInput)
}

// StartTLS puts TLS on the connection. Input that came before it is dropped, so
// that nobody can slip commands in ahead of the handshake.
func (l *Link) StartTLS(config *tls.Config) { l.use(tls.Server(l.conn, config)) }

// Request is a line from the client.
type Request struct {
	ircmsg.Message
	// Guessed says that it was not UTF-8, and was read as [prose.Decode] does.
	Guessed bool
	// Flaw is why it is no command, if it is not.
	Flaw error
}

// Param returns a parameter, or "" if there are too few.
func (r Request) Param(i int) string {
	if i >= len(r.Params) {
		return ""
	}
	return r.Params[i]
}

// Read returns the next line. An empty one has no Command.
func (l *Link) Read() (r Request, _ error) {
	line, err := l.in.ReadLine()
	for errors.Is(err, ErrTooLong) || err == nil && l.skipping {
		begins := !l.skipping
		if l.skipping = err != nil; l.skipping {
			l.in.Initialize(l.conn, MaxInput, MaxInput)
		}
		if begins {
			return Request{Flaw: ErrTooLong}, nil
		}
		line, err = l.in.ReadLine()
	}
	if err != nil {
		return r, err
	}
	var text string
	text, r.Guessed = prose.Decode(line)
	if r.Message, r.Flaw = ircmsg.ParseLineStrict(text, true, 0); errors.Is(r.Flaw, ircmsg.ErrorLineIsEmpty) {
		r.Flaw = nil
	}
	return r, nil
}

// Send queues a line, whatever its parameters hold: each is cleaned, one before
// the last that is no single word becomes "*", and the last is cut to fit.
func (l *Link) Send(tags map[string]string, source, command string, params ...string) {
	const maxWord = 128
	message := ircmsg.MakeMessage(tags, source, command)
	for i, param := range params {
		param = prose.Clean(param)
		if i < len(params)-1 && (param == "" || param[0] == ':' || len(param) > maxWord || strings.Contains(param, " ")) {
			param = "*"
		}
		message.Params = append(message.Params, param)
	}
	if command != "AUTHENTICATE" && command != "BATCH" && command != "JOIN" && command != "MODE" {
		message.ForceTrailing() // Simple clients look for text only after a colon.
	}
	line, err := message.LineBytesStrict(false, MaxLine)
	if err != nil && !errors.Is(err, ircmsg.ErrorBodyTooLong) {
		l.failure = err
	}
	l.out = append(l.out, line...)
	l.spill()
}

// SendRaw queues a line that the caller has made safe, given in parts and without CRLF.
func (l *Link) SendRaw(parts ...string) {
	for _, part := range parts {
		l.out = append(l.out, part...)
	}
	l.out = append(l.out, '\r', '\n')
	l.spill()
}

func (l *Link) spill() {
	if len(l.out) >= flushAt {
		l.Flush()
	}
}

// Flush writes what is queued. After a failure, which [Link.Err] has, all output is dropped.
func (l *Link) Flush() {
	if len(l.out) > 0 && l.failure == nil {
		if l.failure = l.conn.SetWriteDeadline(time.Now().Add(l.patience)); l.failure == nil {
			_, l.failure = l.conn.Write(l.out)
		}
	}
	l.out = l.out[:0]
}

// Err returns why output has failed, if it has.
func (l *Link) Err() error { return l.failure }

// Close ends TLS in good order, if there is any, and closes the connection.
func (l *Link) Close() error { return l.conn.Close() }
