package link

import (
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
	"time"
)

// heeded is a socket that notes when it last brought anything. It lies beneath TLS,
// which passes on nothing until a whole record has come.
type heeded struct {
	net.Conn
	opened time.Time
	heard  atomic.Int64 // as the duration since it was opened
}

func (h *heeded) Read(p []byte) (int, error) {
	n, err := h.Conn.Read(p)
	if n > 0 {
		h.heard.Store(int64(time.Since(h.opened)))
	}
	return n, err
}

// Heard returns when the server last sent anything.
func (c *Conn) Heard() time.Time { return c.socket.opened.Add(time.Duration(c.socket.heard.Load())) }

// Waiting reports whether any request has yet to be answered.
func (c *Conn) Waiting() bool { return c.window.waiting() }

// Ping asks the server for a sign of life, unless it owes one already. It does not wait.
func (c *Conn) Ping() {
	if c.pinging.Swap(true) {
		return
	}
	go func() {
		defer c.pinging.Store(false)
		_ = c.nats.FlushTimeout(maxSilence) // Heard tells of the answer.
	}()
}

// Abandon is Close, with a reason for the requests that it ends.
func (c *Conn) Abandon(reason error) {
	c.end(reason)
	c.Close()
}

// Knock returns nil once a server has proved its key. It does not log in, which a node
// of a cluster puts off while there is no leader.
func Knock(ctx context.Context, c Config) error {
	socket, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer socket.Close()
	return tls.Client(socket, c.tlsConfig()).HandshakeContext(ctx)
}
