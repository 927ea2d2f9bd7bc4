// Package smtpd is what the gateways that receive SMTP have in common: go-smtp
// with limits, the replies that errors become, and the Received header.
//
// Make a [Server] with [New], and give it a [Session] for each client. A session
// sees commands in a valid order and one at a time, with no control character in
// any argument. A message reaches it as sent, less the dot-stuffing, whatever
// the length of its lines.
package smtpd

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"example.org/ums/gateways/door"
)

// The limits of a [Config] that names none.
const (
	DefaultMaxSize       = 50 << 20
	DefaultMaxRecipients = 100 // RFC 5321 section 4.5.3.1.8
)

// grace is how long Close lets a session finish storing a message. Cut off
// between the commit and its 250, a client would send it a second time.
const grace = 5 * time.Second

// lastWord is how long a connection outlasts that. A commit that has begun cannot be
// called off, and its 250 must still get out.
const lastWord = 2 * time.Second

// Config describes a server.
type Config struct {
	// Hostname is its name in the greeting and in Received headers.
	Hostname string
	// MaxSize is the size of the largest message that passes, in bytes.
	MaxSize int64
	// MaxRecipients bounds those of one message.
	MaxRecipients int
	// UTF8 offers SMTPUTF8 (RFC 6531).
	UTF8 bool
	// Open makes the session of a client that has said hello. STARTTLS closes
	// that session, and the next hello opens another.
	Open func(*Client) Session
	// Log may be nil.
	Log *slog.Logger
}

// Server serves SMTP at any number of doors.
type Server struct {
	config Config

	// listening ends when Close begins, and working when its grace is over.
	listening, working         context.Context
	stopListening, stopWorking context.CancelFunc

	mu      sync.Mutex // keeps running from growing once listening has ended
	running sync.WaitGroup
}

// New returns a server that has no door yet.
func New(config Config) *Server {
	config.MaxSize = cmp.Or(config.MaxSize, DefaultMaxSize)
	config.MaxRecipients = cmp.Or(config.MaxRecipients, DefaultMaxRecipients)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	s := &Server{config: config}
	s.listening, s.stopListening = context.WithCancel(context.Background())
	s.working, s.stopWorking = context.WithCancel(context.Background())
	return s
}

// Serve lets clients in at d until Close, when it closes d and returns nil.
func (s *Server) Serve(d door.Door) error {
	defer d.Close()
	if !s.enter() {
		return nil
	}
	defer s.running.Done()
	defer context.AfterFunc(s.listening, func() { d.Close() })()
	for {
		socket, err := d.Accept()
		switch {
		case err == nil:
			s.running.Go(func() { s.serve(socket, d) })
		case s.listening.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // Such as a want of file descriptors, which passes.
			s.config.Log.Warn("cannot accept an SMTP connection", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func (s *Server) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listening.Err() != nil {
		return false
	}
	s.running.Add(1)
	return true
}

// Close closes the doors, ends every connection and waits for their sessions. A
// message that has arrived whole is given a few seconds to be stored and answered.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stopListening()
	s.mu.Unlock()
	defer s.stopWorking()
	defer time.AfterFunc(grace, s.stopWorking).Stop()
	s.running.Wait()
	return nil
}
