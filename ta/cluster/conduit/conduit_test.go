package conduit

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/ta/cluster/mesh/meshtest"
)

// rig is a port on one node, whose connections come out on another.
type rig struct {
	t       *testing.T
	port    net.Listener
	trunk   *Trunk
	served  chan net.Conn
	endTerm func()
}

var imap = Door{Name: "imap", Loopback: true}

func newRig(t *testing.T) rig {
	node := meshtest.Single(t)
	leader, follower := node(), node()
	term, end := context.WithCancel(t.Context())
	r := rig{t: t, port: check.Must(net.Listen("tcp", "127.0.0.1:0"))(t), served: make(chan net.Conn), endTerm: end}
	t.Cleanup(func() { r.port.Close() })
	check.OK(t, Listen(term, leader, leader.Subject("conduit"), func(conn net.Conn, by Door) {
		check.Equal(t, "the door", by, imap)
		r.served <- conn
	}))
	check.Eventually(t, "the leader answers", func() bool {
		r.trunk, _ = Dial(t.Context(), follower, follower.Subject("conduit"))
		return r.trunk != nil
	})
	return r
}

func (r rig) connect() (client *net.TCPConn, server net.Conn) {
	client = check.Must(net.Dial("tcp", r.port.Addr().String()))(r.t).(*net.TCPConn)
	accepted := check.Must(r.port.Accept())(r.t)
	go func() { _ = r.trunk.Carry(accepted, imap, func() {}) }()
	server = <-r.served
	r.t.Cleanup(func() {
		client.Close()
		server.Close()
	})
	return client, server
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestAClientThatHasFinishedSendingIsAnsweredInFull(t *testing.T) {
	client, server := newRig(t).connect()
	check.Equal(t, "the remote address", server.RemoteAddr().(*net.TCPAddr).String(), client.LocalAddr().String())
	check.Equal(t, "the local address", server.LocalAddr().String(), client.RemoteAddr().String())
	sent := noise(20 * window)
	go func() {
		_, _ = client.Write(sent)
		_ = client.CloseWrite()
	}()
	go func() {
		defer server.Close()
		got, _ := io.ReadAll(server)
		_, _ = server.Write(got)
	}()
	check.Equal(t, "the echo is whole", bytes.Equal(check.Must(io.ReadAll(client))(t), sent), true)
}

func TestAServerThatDoesNotReadHoldsUpOnlyItsOwnClient(t *testing.T) {
	r := newRig(t)
	// A pipe has no buffer, so what it has taken is what the nodes hold.
	flooder, accepted := net.Pipe()
	go func() { _ = r.trunk.Carry(accepted, imap, func() {}) }()
	deaf := <-r.served
	defer deaf.Close()
	check.Must(flooder.Write(noise(window)))(t)
	check.OK(t, flooder.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
	more, err := flooder.Write(noise(10 * window))
	check.Is(t, "writing past the window", err, os.ErrDeadlineExceeded)
	check.Equal(t, "at most one more piece is taken", more <= largePiece, true)

	client, server := r.connect()
	check.Must(server.Write([]byte("hello")))(t)
	check.OK(t, server.Close())
	check.Equal(t, "what another client reads", string(check.Must(io.ReadAll(client))(t)), "hello")
}

func TestAConnectionOutlastsADeadline(t *testing.T) {
	client, server := newRig(t).connect()
	check.OK(t, server.SetDeadline(time.Now()))
	buffer := make([]byte, 2)
	check.Is(t, "a late read", check.Err(server.Read(buffer)), os.ErrDeadlineExceeded)
	check.OK(t, server.SetDeadline(time.Time{}))
	check.Must(client.Write([]byte("hi")))(t)
	check.Must(io.ReadFull(server, buffer))(t)
	check.Equal(t, "what is read next", string(buffer), "hi")
}

func TestNothingIsKeptOfAClientThatHasGone(t *testing.T) {
	r := newRig(t)
	client, server := r.connect()
	check.OK(t, client.Close())
	check.Is(t, "reading", check.Err(server.Read(make([]byte, 1))), io.EOF)
	check.Eventually(t, "writing fails", func() bool { return check.Err(server.Write([]byte("still there?"))) != nil })
	check.Eventually(t, "the stream is forgotten", func() bool {
		r.trunk.mu.Lock()
		defer r.trunk.mu.Unlock()
		return len(r.trunk.streams) == 0
	})
}

func TestConnectionsEndWithTheTerm(t *testing.T) {
	r := newRig(t)
	client, server := r.connect()
	r.endTerm()
	check.Is(t, "the client's read", check.Err(client.Read(make([]byte, 1))), io.EOF)
	check.Is(t, "the server's read", check.Err(server.Read(make([]byte, 1))), io.EOF)

	late, accepted := net.Pipe()
	defer late.Close()
	check.Equal(t, "a later client is given back", r.trunk.Carry(accepted, imap, func() {}) != nil, true)
	check.OK(t, accepted.SetDeadline(time.Now())) // It fails on one that is closed.
}
