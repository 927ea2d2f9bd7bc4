package listeners

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// step is something to say, and a part of the line that is to answer it.
type step struct{ say, want string }

// client is one connection, which is reset when its test ends so that it holds no port.
type client struct {
	net.Conn
	in *bufio.Reader
	// trickles has it send each byte by itself.
	trickles bool
}

// source returns one of many addresses on loopback.
func source(n int) net.IP { return net.IPv4(127, 1, byte(n/250), byte(n%250+1)) }

func (l listener) socket(t *testing.T, from net.IP) net.Conn {
	t.Helper()
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: from}, Timeout: rig.Patience}
	conn := check.Must(dialer.Dial("tcp", l.address))(t).(*net.TCPConn)
	_ = conn.SetLinger(0) // It may have been reset already.
	t.Cleanup(func() { conn.Close() })
	return conn
}

func (l listener) dial(t *testing.T, from net.IP) *client {
	t.Helper()
	conn := l.socket(t, from)
	if l.tls != nil {
		conn = tls.Client(conn, l.tls)
	}
	return &client{Conn: conn, in: bufio.NewReader(conn)}
}

func (c *client) play(steps ...step) error {
	for _, s := range steps {
		_ = c.SetDeadline(time.Now().Add(5 * rig.Patience))
		for rest := s.say; rest != ""; {
			size := len(rest)
			if c.trickles {
				size = 1
			}
			if _, err := io.WriteString(c, rest[:size]); err != nil {
				break // What the server said before it left may be what is wanted.
			}
			rest = rest[size:]
		}
		if err := c.await(s.want); err != nil {
			return fmt.Errorf("after %.40q: %w", s.say, err)
		}
	}
	return nil
}

func (c *client) await(want string) error {
	_ = c.SetReadDeadline(time.Now().Add(2 * rig.Patience))
	for last := ""; ; {
		line, err := c.in.ReadString('\n')
		if strings.Contains("\n"+line, want) {
			return nil
		} else if err != nil {
			return fmt.Errorf("no %q, and the last line was %q: %w", want, last, err)
		}
		last = line
	}
}

// enter returns a client that has logged in. Some ports allow only seconds for that,
// which a busy machine may not keep to, so it may take several connections.
func (l listener) enter(t *testing.T, from net.IP, then ...step) (c *client) {
	t.Helper()
	l.insist(t, func() error {
		c = l.dial(t, from)
		return c.play(append(l.login, then...)...)
	})
	return c
}

func (l listener) insist(t *testing.T, try func() error) {
	t.Helper()
	var err error
	if !rig.Poll(100*time.Millisecond, func() bool { err = try(); return err == nil }) {
		t.Fatalf("%s: %v", l.name, err)
	}
}

// wantService has an honest client do its work.
func (l listener) wantService(t *testing.T) {
	t.Helper()
	l.enter(t, source(0), l.work(letter(100))...).Close()
}
