package bus

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

// patience only keeps a broken test from hanging.
const patience = time.Minute

func newSigner() keys.Signer { return keys.NewSecret().Signer() }

// start runs a server on loopback. Unless told otherwise it admits everyone and
// echoes.
func start(t testing.TB, c Config) *Server {
	t.Helper()
	c.Listen, c.Signer = "127.0.0.1:0", newSigner()
	if c.Admit == nil {
		c.Admit = func(link.Lane, keys.Public) bool { return true }
	}
	if c.Handle == nil {
		c.Handle = func(_ context.Context, r Request) []byte { return r.Body }
	}
	s, err := Start(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func limit(lane link.Lane, limits Limits) map[link.Lane]Limits {
	return map[link.Lane]Limits{lane: limits}
}

func tryDial(t testing.TB, s *Server, lane link.Lane, signer keys.Signer) (*link.Conn, error) {
	conn, err := link.Dial(t.Context(), link.Config{
		Address: s.Address(), ServerKey: s.config.Signer.Public(), Signer: signer, Lane: lane,
	})
	if err == nil {
		t.Cleanup(conn.Close)
	}
	return conn, err
}

func dial(t testing.TB, s *Server, lane link.Lane, signer keys.Signer) *link.Conn {
	t.Helper()
	conn, err := tryDial(t, s, lane, signer)
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func request(t testing.TB, conn *link.Conn, op string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	return conn.Request(ctx, op, body)
}

func wantEcho(t testing.TB, conn *link.Conn) {
	t.Helper()
	if got, err := request(t, conn, "echo", []byte("hello")); err != nil || string(got) != "hello" {
		t.Errorf("echo: %q, %v", got, err)
	}
}

func await[T any](t *testing.T, what string, events <-chan T) (event T) {
	t.Helper()
	select {
	case event = <-events:
	case <-time.After(patience):
		t.Fatalf("still waiting for %s", what)
	}
	return event
}

// gate is a handler that keeps requests for "wait" until it is opened, and
// echoes the rest.
type gate struct {
	entered chan struct{}
	open    chan struct{}
}

func newGate() gate { return gate{make(chan struct{}, 4096), make(chan struct{})} }

func (g gate) handle(ctx context.Context, r Request) []byte {
	if r.Op == "wait" {
		g.entered <- struct{}{}
		select {
		case <-g.open:
		case <-ctx.Done():
		}
	}
	return r.Body
}

// raw is a client that says whatever a test likes.
type raw struct {
	t        *testing.T
	conn     net.Conn
	lines    *bufio.Reader
	requests string // prefix
	replies  string // prefix
	id       uint64
}

func clientTLS(signer keys.Signer) *tls.Config {
	return &tls.Config{
		InsecureSkipVerify: true,
		NextProtos:         link.Spoken().Offer(),
		Certificates:       []tls.Certificate{signer.TLSCertificate()},
	}
}

func openSocket(t *testing.T, s *Server) net.Conn {
	t.Helper()
	socket, err := net.Dial("tcp", s.Address())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(patience))
	return socket
}

func newRaw(t *testing.T, conn net.Conn) *raw {
	return &raw{t: t, conn: conn, lines: bufio.NewReader(conn)}
}

// greeted returns a client that has read INFO and said nothing.
func greeted(t *testing.T, s *Server, signer keys.Signer) *raw {
	t.Helper()
	r := newRaw(t, tls.Client(openSocket(t, s), clientTLS(signer)))
	var info struct {
		ID uint64 `json:"client_id"`
	}
	if err := json.Unmarshal([]byte(r.expect("INFO ")), &info); err != nil {
		t.Fatal(err)
	}
	r.id = info.ID
	return r
}

// loggedIn returns a client that is subscribed to its replies.
func loggedIn(t *testing.T, s *Server, lane link.Lane, signer keys.Signer) *raw {
	t.Helper()
	r := greeted(t, s, signer)
	r.requests, r.replies = link.RequestPrefix(lane, signer.Public()), link.ReplyPrefix(signer.Public(), r.id)
	r.say(`CONNECT {"user":%q,"verbose":false,"pedantic":false,"headers":true}`+"\r\nSUB %s> 1\r\nPING", lane, r.replies)
	r.expect("PONG")
	return r
}

// say sends a line, and reports whether the socket took it.
func (r *raw) say(format string, arguments ...any) bool {
	_, err := fmt.Fprintf(r.conn, format+"\r\n", arguments...)
	return err == nil
}

func (r *raw) ask(op, tag, body string) bool {
	return r.say("PUB %s%s %s%s %d\r\n%s", r.requests, op, r.replies, tag, len(body), body)
}

// expect returns the rest of the next line of any interest, which must begin so.
func (r *raw) expect(prefix string) string {
	r.t.Helper()
	for {
		line, err := r.lines.ReadString('\n')
		if line == "PING\r\n" || line == "\r\n" {
			continue
		}
		rest, ok := strings.CutPrefix(line, prefix)
		if !ok {
			r.t.Fatalf("got %.200q (%v), want %q", line, err, prefix)
		}
		return rest
	}
}

func (r *raw) expectReply(tag string, status link.Status) {
	r.t.Helper()
	r.expect(fmt.Sprintf("MSG %s%s.%s ", r.replies, tag, status))
}

// expectCut returns all that came before the server hung up.
func (r *raw) expectCut() string {
	r.t.Helper()
	rest, err := io.ReadAll(r.lines)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		r.t.Fatalf("still connected, after %.200q", rest)
	}
	return string(rest)
}
