package conduit

import (
	"errors"
	"io"
	"net"
	"time"
)

// conn is a carried connection as its server has it. There is a pipe for each
// direction, so a client that has finished sending can still be answered.
type conn struct {
	in, out       net.Conn
	remote, local net.Addr
	closed        func()
}

// newConn also returns the far ends of its pipes.
func newConn(remote, local net.Addr, closed func()) (c *conn, in, out net.Conn) {
	c = &conn{remote: remote, local: local, closed: closed}
	c.in, in = net.Pipe()
	c.out, out = net.Pipe()
	return c, in, out
}

func (c *conn) Read(p []byte) (int, error)  { return c.result(c.in.Read(p)) }
func (c *conn) Write(p []byte) (int, error) { return c.result(c.out.Write(p)) }

// result gives the error that servers know from sockets.
func (c *conn) result(n int, err error) (int, error) {
	if errors.Is(err, io.ErrClosedPipe) {
		err = net.ErrClosed
	}
	return n, err
}

func (c *conn) Close() error {
	c.closed()
	return errors.Join(c.in.Close(), c.out.Close())
}

func (c *conn) RemoteAddr() net.Addr { return c.remote }
func (c *conn) LocalAddr() net.Addr  { return c.local }

func (c *conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// SetReadDeadline never fails. A pipe that has ended refuses a deadline and needs none.
func (c *conn) SetReadDeadline(t time.Time) error {
	_ = c.in.SetReadDeadline(t)
	return nil
}

// SetWriteDeadline is like SetReadDeadline.
func (c *conn) SetWriteDeadline(t time.Time) error {
	_ = c.out.SetWriteDeadline(t)
	return nil
}
