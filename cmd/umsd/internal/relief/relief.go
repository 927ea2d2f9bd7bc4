// Package relief lets one gateway relieve another at a door that stays open. That is
// how a gateway gets new settings: those who are connected finish with the one that
// they met, and all who come later meet the new one.
package relief

import (
	"errors"
	"net"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.org/ums/gateways/door"
)

// Post is a [door.Gateway] for any number of doors. It is safe for concurrent use.
type Post struct {
	mu sync.Mutex // guards all below
	// all has every gateway that has served, as any may have clients. The last is on duty.
	all      []door.Gateway
	relieved chan struct{} // closed when that one no longer is
	closed   bool
}

// New returns a post with its first gateway.
func New(first door.Gateway) *Post {
	return &Post{all: []door.Gateway{first}, relieved: make(chan struct{})}
}

// Relieve gives new connections to next, which has not been served yet.
func (p *Post) Relieve(next door.Gateway) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		close(p.relieved)
		p.all, p.relieved = append(p.all, next), make(chan struct{})
	}
}

// Serve lets clients in at d until Close, when it closes d.
func (p *Post) Serve(d door.Door) error {
	arrivals, over := make(chan arrival), make(chan struct{})
	defer d.Close()
	defer close(over)
	go accept(d, arrivals, over)
	for {
		p.mu.Lock()
		gateway, s := p.all[len(p.all)-1], &shift{Listener: d.Listener, arrivals: arrivals, relieved: p.relieved, closed: make(chan struct{})}
		p.mu.Unlock()
		inner := d
		inner.Listener = s
		if err := gateway.Serve(inner); !isClosed(s.relieved) {
			return err
		}
	}
}

// Close closes all the gateways, side by side.
func (p *Post) Close() error {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	var group errgroup.Group
	for _, gateway := range p.all {
		group.Go(gateway.Close)
	}
	return group.Wait()
}

// arrival is a result of Accept.
type arrival struct {
	conn net.Conn
	err  error
}

func accept(from net.Listener, to chan<- arrival, over <-chan struct{}) {
	for {
		conn, err := from.Accept()
		if errors.Is(err, net.ErrClosed) {
			close(to)
			return
		}
		select {
		case to <- arrival{conn, err}:
		case <-over:
			if conn != nil {
				conn.Close()
			}
			return
		}
	}
}

// shift is the door as one gateway sees it, which seems to close when that is relieved.
type shift struct {
	net.Listener // for its address
	arrivals     <-chan arrival
	relieved     <-chan struct{}
	closed       chan struct{}
	closing      sync.Once
}

func (s *shift) Accept() (net.Conn, error) {
	if !isClosed(s.relieved) {
		select {
		case a, open := <-s.arrivals:
			if open {
				return a.conn, a.err
			}
		case <-s.relieved:
		case <-s.closed:
		}
	}
	return nil, net.ErrClosed
}

func (s *shift) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
