package door

import (
	"net"
	"net/netip"
	"sync"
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

// capped is a listener that keeps to its [Caps].
type capped struct {
	*net.TCPListener
	caps     Caps
	complain rate.Sometimes

	mu       sync.Mutex // guards the counts of open connections
	total    int
	bySource map[netip.Prefix]int
}

func newCapped(listener *net.TCPListener, caps Caps) *capped {
	return &capped{
		TCPListener: listener,
		caps:        caps,
		complain:    rate.Sometimes{Interval: time.Minute},
		bySource:    map[netip.Prefix]int{},
	}
}

func (l *capped) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		}
		source := Source(conn.RemoteAddr())
		if l.enter(source) {
			return &counted{conn, sync.OnceFunc(func() { l.leave(source) })}, nil
		}
		l.complain.Do(func() {
			l.caps.Log.Warn("turning connections away: too many are open",
				"at", l.Addr(), "from", source, "most", l.caps.Total, "most_from_one", l.caps.PerSource)
		})
		conn.Close()
	}
}

func (l *capped) enter(source netip.Prefix) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.total >= l.caps.Total || l.bySource[source] >= l.caps.PerSource && !source.Addr().IsLoopback() {
		return false
	}
	l.total++
	l.bySource[source]++
	return true
}

func (l *capped) leave(source netip.Prefix) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total--
	if l.bySource[source]--; l.bySource[source] == 0 {
		delete(l.bySource, source)
	}
}

// counted is a connection that gives up its place when it is closed.
type counted struct {
	*net.TCPConn
	leave func()
}

func (c *counted) Close() error {
	c.leave()
	return c.TCPConn.Close()
}
