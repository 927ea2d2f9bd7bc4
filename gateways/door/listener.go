package door

import (
	"errors"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// Source returns what one client can be taken to have all of: an IPv4 address,
// or an IPv6 /64. It is the zero prefix for an address that is not of TCP.
func Source(address net.Addr) netip.Prefix {
	tcp, _ := address.(*net.TCPAddr)
	ip := tcp.AddrPort().Addr().Unmap()
	bits := ip.BitLen()
	if ip.Is6() && !ip.IsLoopback() {
		bits = 64
	}
	source, _ := ip.Prefix(bits)
	return source
}

// listener gives each connection a place in a house.
type listener struct {
	net.Listener
	Caps
	failing, crowded rate.Sometimes
	open             atomic.Int64
}

func newListener(port net.Listener, caps Caps) *listener {
	return &listener{Listener: port, Caps: caps, failing: rate.Sometimes{Interval: time.Minute}, crowded: rate.Sometimes{Interval: time.Minute}}
}

// Connections counts those that are open at a door from [Caps.Open].
func (d Door) Connections() int { return int(d.Listener.(*listener).open.Load()) }

// Accept fails only once the listener is closed. Anything else passes, as a lack
// of file descriptors does.
func (l *listener) Accept() (net.Conn, error) {
	const pause = 100 * time.Millisecond
	for {
		conn, err := l.Listener.Accept()
		if c, placed := conn.(*caller); placed {
			return c, nil
		} else if err == nil {
			c := &caller{Conn: conn, door: l}
			l.open.Add(1)
			l.house.enter(c)
			return c, nil
		} else if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		l.failing.Do(func() { l.log.Error("cannot accept connections for now", "at", l.Addr(), "error", err) })
		time.Sleep(pause)
	}
}

// caller is a connection that has a place until it is closed.
type caller struct {
	net.Conn
	door *listener
	room *room // guarded by the house's mutex

	mu        sync.Mutex // guards dismissed, and the read deadline
	dismissed bool
}

// dismiss makes every read time out, so that the gateway says goodbye in its own
// protocol, and closes the connection if it does not.
func (c *caller) dismiss(as string) {
	const grace = 5 * time.Second
	c.mu.Lock()
	c.dismissed = true
	_ = c.Conn.SetReadDeadline(time.Unix(1, 0)) // It fails only if reading has ended anyway.
	c.mu.Unlock()
	socket := c.Conn
	time.AfterFunc(grace, func() { socket.Close() })
	c.door.crowded.Do(func() {
		c.door.log.Warn("too many connections are open, so the oldest make way", "at", c.door.Addr(), "of", as, "from", Source(c.RemoteAddr()))
	})
}

func (c *caller) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dismissed {
		return nil
	}
	return c.Conn.SetReadDeadline(t)
}

func (c *caller) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// CloseWrite lets a web server finish its answer to a client that is still sending.
func (c *caller) CloseWrite() error {
	if socket, ok := c.Conn.(*net.TCPConn); ok {
		return socket.CloseWrite()
	}
	return errors.ErrUnsupported
}

func (c *caller) Close() error {
	c.door.house.leave(c)
	return c.Conn.Close()
}
