package relay

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"example.org/ums/keys"
)

// How long a host may take (RFC 5321, section 4.5.3.2). The wait for a greeting
// is shorter than is asked there, so that dead hosts leave time for a live one.
const (
	greetingTimeout = 2 * time.Minute
	commandTimeout  = 5 * time.Minute
	verdictTimeout  = 10 * time.Minute
	// partingTimeout is for QUIT.
	partingTimeout = 2 * time.Second
	// lastVerdictTimeout is for a verdict once we have been told to stop. A host
	// that filters mail before it answers takes some seconds.
	lastVerdictTimeout = 10 * time.Second
)

// session is the client's side of one SMTP connection. The libraries' clients
// either greet as localhost or cannot declare a size, and bound no reply.
type session struct {
	host string
	conn net.Conn
	in   *bufio.Reader
	// release stops watching the context, and closes the connection.
	release func()

	// claimed is the name that the host gave in its last hello.
	claimed    string
	extensions map[string][]string
	// broken says that the host is in no state to hear a command.
	broken bool
	// awaitsVerdict says that the final dot may have gone, and had no answer.
	awaitsVerdict atomic.Bool
}

// newSession returns a session that ends when ctx does.
func newSession(ctx context.Context, conn net.Conn, host string) *session {
	s := &session{host: host, conn: conn, in: bufio.NewReaderSize(conn, maxReplyLine)}
	unwatch := context.AfterFunc(ctx, func() {
		if s.awaitsVerdict.Load() {
			// Leaving now would have the message sent twice.
			time.Sleep(lastVerdictTimeout)
		}
		conn.Close()
	})
	s.release = func() {
		unwatch()
		conn.Close()
	}
	return s
}

func (s *session) close() {
	if !s.broken {
		if _, err := s.Write([]byte("QUIT\r\n")); err == nil {
			_, _ = s.expect(2, partingTimeout) // Nothing depends on the answer.
		}
	}
	s.release()
}

// Write gives the host a while to take each block.
func (s *session) Write(p []byte) (n int, err error) {
	if err = s.conn.SetDeadline(time.Now().Add(commandTimeout)); err == nil {
		n, err = s.conn.Write(p)
	}
	s.broken = s.broken || err != nil
	return n, err
}

// expect reads a reply, which is also the error if its first digit is not class.
func (s *session) expect(class int, patience time.Duration) (r reply, err error) {
	if err = s.conn.SetDeadline(time.Now().Add(patience)); err == nil {
		r, err = readReply(s.in)
	}
	s.broken = err != nil || r.code == 421
	if err == nil && r.code/100 != class {
		err = r
	}
	return r, err
}

func (s *session) command(class int, line string) (reply, error) {
	if _, err := io.WriteString(s, line+"\r\n"); err != nil {
		return reply{}, err
	}
	return s.expect(class, commandTimeout)
}

// hello learns the host's extensions, if it has any (RFC 5321, section 3.2).
func (s *session) hello(ownName string) error {
	r, err := s.command(2, "EHLO "+ownName)
	if r.code/100 == 5 {
		r, err = s.command(2, "HELO "+ownName)
	}
	if err != nil {
		return err
	}
	s.claimed, _, _ = strings.Cut(r.lines[0], " ")
	s.extensions = map[string][]string{}
	for _, line := range r.lines[1:] {
		if words := strings.Fields(strings.ToUpper(line)); len(words) > 0 {
			s.extensions[words[0]] = words[1:]
		}
	}
	return nil
}

func (s *session) offers(extension string) bool {
	_, ok := s.extensions[extension]
	return ok
}

func (s *session) answersTo(name keys.Domain) bool { return strings.EqualFold(s.claimed, string(name)) }

func (s *session) startTLS(secure *tls.Config, ownName string) error {
	if _, err := s.command(2, "STARTTLS"); err != nil {
		return err
	}
	if err := s.handshake(secure); err != nil {
		return err
	}
	return s.hello(ownName)
}

// handshake drops whatever was sent ahead of it, which anyone on the way could
// have written (RFC 3207, section 4.2).
func (s *session) handshake(secure *tls.Config) error {
	conn := tls.Client(s.conn, secure)
	s.conn = conn
	s.in.Reset(conn)
	err := errors.Join(conn.SetDeadline(time.Now().Add(greetingTimeout)), conn.Handshake())
	s.broken = err != nil
	return err
}
