package smtpd_test

import (
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/internal/smtpd"
	"example.org/ums/gateways/internal/smtpd/smtpdtest"
)

// pipes is a listener in memory, so that a test can have its own clock.
type pipes struct {
	net.Listener
	conns  chan net.Conn
	closed chan struct{}
}

func (p pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (pipes) Close() error { return nil }

func TestSlowClients(t *testing.T) {
	for name, tc := range map[string]struct {
		start, drip string
		every       time.Duration
		want        string
	}{
		"idle":                 {"", "", time.Minute, "421 4.4.2"},
		"a command in drips":   {"NOOP ", "x", 45 * time.Second, "421 4.4.2"},
		"a message that stops": {"DATA\r\n" + strings.Repeat("x", 5<<20) + "\r\n", "", time.Minute, "421 4.4.2"},
		"a message in drips":   {"DATA\r\n", "NOOP\r\n", 45 * time.Second, "421 4.4.2"},
		"a chunk in drips":     {"BDAT 999 LAST\r\n", "NOOP\r\n", 45 * time.Second, "421 4.4.2"},
		"slow but steady":      {"DATA\r\n", strings.Repeat("x", 100_000) + "\r\n", time.Minute, "250 2.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				listener := pipes{conns: make(chan net.Conn), closed: make(chan struct{})}
				server := smtpd.New(smtpd.Config{Open: func(*smtpd.Client) smtpd.Session { return session{&sink{messages: make(chan string, 1)}} }})
				go func() { _ = server.Serve(door.Door{Listener: listener}) }()
				defer server.Close()
				defer close(listener.closed)
				near, far := net.Pipe()
				listener.conns <- far
				c := smtpdtest.Over(t, near)
				c.Expect("220")
				c.Do("EHLO a", "250")
				c.Begin("", "b@b.example")
				_ = near.SetDeadline(time.Time{})
				go func() {
					_, err := io.WriteString(near, tc.start)
					for range 20 {
						if time.Sleep(tc.every); err == nil && tc.drip != "" {
							_, err = io.WriteString(near, tc.drip)
						}
					}
					_, _ = io.WriteString(near, ".\r\n")
				}()
				if strings.HasPrefix(tc.start, "DATA") {
					c.Expect("354")
				}
				c.Expect(tc.want)
				if tc.want[0] == '4' {
					c.ExpectEnd()
				}
				time.Sleep(time.Hour)
			})
		})
	}
}
