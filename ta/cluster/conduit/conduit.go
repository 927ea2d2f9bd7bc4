// Package conduit carries connections from the node that accepted them to the node
// that serves them. The one calls [Dial] and [Trunk.Carry], the other [Listen].
//
// All connections between two nodes share one [tie.Tie], and end with it. Each has a
// window of its own, so none holds up another, and an idle one sends nothing.
package conduit

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/ta/cluster/tie"
)

// Door is the kind of port by which a client came in.
type Door struct {
	Name string `cbor:"1,keyasint"`
	// Loopback says that only its own machine can reach the port.
	Loopback bool `cbor:"2,keyasint,omitempty"`
}

// segment is one message of a trunk.
type segment struct {
	Stream uint64   `cbor:"1,keyasint"`
	Open   *opening `cbor:"2,keyasint,omitempty"`
	Data   []byte   `cbor:"3,keyasint,omitempty"`
	// Taken is how many bytes the sender has passed on, and so has room for again.
	Taken int `cbor:"4,keyasint,omitempty"`
	// Quiet says that the sender will send no more, and Gone that it takes no more either.
	Quiet bool `cbor:"5,keyasint,omitempty"`
	Gone  bool `cbor:"6,keyasint,omitempty"`
}

type opening struct {
	Door   Door   `cbor:"1,keyasint"`
	Remote string `cbor:"2,keyasint"`
	Local  string `cbor:"3,keyasint"`
}

// Trunk is the connections between two nodes. It is safe for concurrent use.
type Trunk struct {
	*tie.Tie

	mu      sync.Mutex // guards what follows
	streams map[uint64]*stream
	last    uint64
}

// Listen gives serve each connection that is carried to a subject, in a goroutine of
// its own and with the addresses that it has at its port. They all end with ctx.
func Listen(ctx context.Context, m tie.Mesh, subject string, serve func(net.Conn, Door)) error {
	return tie.Listen(ctx, m, subject, func(t *tie.Tie) { newTrunk(t).read(serve) })
}

// Dial returns a trunk that ends with ctx. It fails at once if nobody listens.
func Dial(ctx context.Context, m tie.Mesh, subject string) (*Trunk, error) {
	t, err := tie.Dial(ctx, m, subject)
	if err != nil {
		return nil, err
	}
	trunk := newTrunk(t)
	go trunk.read(nil)
	return trunk, nil
}

func newTrunk(t *tie.Tie) *Trunk { return &Trunk{Tie: t, streams: map[uint64]*stream{}} }

// Carry returns once the client or its server has finished, and closes the client.
// If a read of the client fails, the server finds the end of its input and may still
// answer. It calls begun when the other node has taken the client. An error comes only
// before that, and leaves the client untouched, to be carried elsewhere.
func (t *Trunk) Carry(client net.Conn, by Door, begun func()) error {
	t.mu.Lock()
	t.last++
	s := t.add(t.last)
	t.mu.Unlock()
	defer t.remove(s)
	if err := s.send(segment{Open: &opening{by, client.RemoteAddr().String(), client.LocalAddr().String()}}); err != nil {
		return err
	}
	select {
	case <-s.news:
		s.stir() // There may be more than the receipt.
	case <-t.Context().Done():
		return tie.ErrEnded
	}
	defer client.Close()
	begun()
	go func() {
		s.forward(client)
		_ = s.send(segment{Quiet: true}) // If the trunk has ended, deliver knows.
	}()
	s.deliver(client)
	_ = s.send(segment{Gone: true}) // Likewise the other node.
	return nil
}

// attend is the other end of Carry.
func (t *Trunk) attend(s *stream, o opening, serve func(net.Conn, Door)) {
	defer t.remove(s)
	// A client that does not read would hold back the news that its server has finished.
	conn, in, out := newConn(address(o.Remote), address(o.Local), func() { time.AfterFunc(lastWord, s.end) })
	defer context.AfterFunc(s.life, func() { out.Close() })()
	_ = s.send(segment{}) // The receipt. If the trunk has ended, so has the stream.
	go serve(conn, o.Door)
	go func() {
		s.deliver(in)
		in.Close()
	}()
	s.forward(out)
	out.Close()
	_ = s.send(segment{Gone: true}) // If the trunk has ended, the other node knows.
}

func address(text string) *net.TCPAddr {
	at, _ := netip.ParseAddrPort(text) // What is not of TCP stays without an address.
	return net.TCPAddrFromAddrPort(at)
}

// add is called with the mutex held.
func (t *Trunk) add(id uint64) *stream {
	t.streams[id] = newStream(t.Tie, id)
	return t.streams[id]
}

func (t *Trunk) remove(s *stream) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.end()
	delete(t.streams, s.id)
}

func (t *Trunk) read(serve func(net.Conn, Door)) {
	defer t.Close()
	for message := range t.Messages() {
		var next segment
		if codec.DecodeLoose(message, &next) != nil {
			return
		}
		t.mu.Lock()
		if next.Open != nil && serve != nil {
			go t.attend(t.add(next.Stream), *next.Open, serve)
		} else if s := t.streams[next.Stream]; s != nil {
			s.take(next)
		}
		t.mu.Unlock()
	}
}
