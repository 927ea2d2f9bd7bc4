package tatest

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Link is a TCP relay on loopback that a test can cut. Its address stays the
// same when the server behind it restarts.
type Link struct {
	listener net.Listener
	to       func() string
	carried  atomic.Int64
	delay    atomic.Int64   // as a time.Duration
	held     sync.RWMutex   // locked while writes are kept back
	work     sync.WaitGroup // ends once the listener and conns are closed

	mu    sync.Mutex // guards what follows
	cut   bool
	fuse  int64 // the value of carried at which to cut, if not zero
	conns map[net.Conn]bool
}

// NewLink relays to the address that to returns, until the test ends.
func NewLink(t testing.TB, to func() string) *Link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &Link{listener: listener, to: to, conns: map[net.Conn]bool{}}
	l.work.Go(l.accept)
	t.Cleanup(func() {
		listener.Close()
		l.Cut()
		l.work.Wait()
	})
	return l
}

// Address returns where the link listens.
func (l *Link) Address() string { return l.listener.Addr().String() }

// Carried returns how many bytes have crossed, both ways.
func (l *Link) Carried() int64 { return l.carried.Load() }

// Delay holds back each write, in either direction, from now on.
func (l *Link) Delay(d time.Duration) { l.delay.Store(int64(d)) }

// Hold keeps back all writes until release is called.
func (l *Link) Hold() (release func()) {
	l.held.Lock()
	return sync.OnceFunc(l.held.Unlock)
}

// Cut drops every connection, and each new one until Heal.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = true
	for conn := range l.conns {
		conn.Close()
	}
}

// CutAfter cuts the link once so many more bytes have crossed.
func (l *Link) CutAfter(bytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fuse = l.Carried() + bytes
}

// IsCut reports whether the link is cut.
func (l *Link) IsCut() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cut
}

// Heal lets connections through again.
func (l *Link) Heal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut, l.fuse = false, 0
}

func (l *Link) accept() {
	for {
		near, err := l.listener.Accept()
		if err != nil {
			return
		}
		l.work.Go(func() { l.relay(near) })
	}
}

func (l *Link) relay(near net.Conn) {
	defer near.Close()
	address := l.to()
	if address == "" || !l.track(near) {
		return
	}
	defer l.untrack(near)
	far, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(meter{l, to}, from) // Any failure ends the connection.
		to.Close()
		from.Close()
	}
	l.work.Go(func() { pump(near, far) })
	pump(far, near)
}

func (l *Link) track(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.cut {
		l.conns[conn] = true
	}
	return !l.cut
}

func (l *Link) untrack(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.conns, conn)
}

// meter counts what is written, and burns the link's fuse.
type meter struct {
	link *Link
	to   io.Writer
}

func (m meter) Write(p []byte) (int, error) {
	time.Sleep(time.Duration(m.link.delay.Load()))
	m.link.held.RLock()
	carried := m.link.carried.Add(int64(len(p)))
	m.link.held.RUnlock()
	m.link.mu.Lock()
	blown := m.link.fuse != 0 && carried >= m.link.fuse
	m.link.mu.Unlock()
	if blown {
		m.link.Cut()
		return 0, net.ErrClosed
	}
	return m.to.Write(p)
}
