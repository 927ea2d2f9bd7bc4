// Package failover_test has devices and peers lose the nodes of a server. Each node is a
// relay to one agent, since they cannot tell that from a cluster.
package failover_test

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// cluster is a server that has become one.
type cluster struct {
	*tatest.Server
	t     *testing.T
	nodes atomic.Pointer[[]string]
}

// grow makes a cluster whose first node is the server's old door.
func grow(t *testing.T, s *tatest.Server) *cluster {
	c := &cluster{Server: s, t: t}
	c.nodes.Store(&[]string{s.Door.Address()})
	s.Stop()
	s.Config.Nodes = func() []string { return *c.nodes.Load() }
	s.Restart()
	return c
}

func (c *cluster) join() *tatest.Link {
	node := tatest.NewLink(c.t, func() string {
		if agent := c.Agent(); agent != nil {
			return agent.Address()
		}
		return ""
	})
	nodes := slices.Concat(*c.nodes.Load(), []string{node.Address()})
	c.nodes.Store(&nodes)
	return node
}

func TestADeviceLeavesASilentNode(t *testing.T) {
	t.Parallel()
	c := grow(t, tatest.Start(t, "a.example"))
	second := c.join()
	second.Cut()
	alice := uatest.Join(t, c.Server, c.AddUser("alice"))
	alice.MustSync()
	second.Heal()
	t.Cleanup(c.Door.Hold())
	// A sync gives up long before a lone connection would.
	alice.MustSync()
}

func TestADeviceThatNeverSyncsLearnsTheNodes(t *testing.T) {
	t.Parallel()
	s := tatest.Start(t, "a.example")
	alice, bob := uatest.Join(t, s, s.AddUser("alice")), uatest.Join(t, s, s.AddUser("bob"))
	alice.Deliver("before", bob.Addr())
	grow(t, s).join()
	alice.Start("the first node lives", bob.Addr())
	s.Door.Cut()
	alice.Reopen()
	alice.Start("the first node is gone", bob.Addr())
	check.Equal(t, "mail left on the device", len(check.Must(alice.Unsent())(t)), 0)
}

func TestALinkedPeerLearnsTheNodes(t *testing.T) {
	w := uatest.NewWorld(t)
	known := func() []string { return tatest.Operate(w.A, wire.Peers, "")[0].Nodes }
	w.Alice.Deliver("before", w.Bob.Addr())
	check.Equal(t, "the nodes of one machine", len(known()), 0)

	c := grow(t, w.B)
	check.Eventually(t, "the first node is known", func() bool { return len(known()) == 1 })
	second := c.join()
	check.Eventually(t, "one that joins is known", func() bool { return slices.Contains(known(), second.Address()) })
	w.Alice.Deliver("by the link", w.Bob.Addr())
	w.Bob.MustSync()
	t.Cleanup(w.Peering.Forth.Hold())
	t.Cleanup(c.Door.Hold())
	w.Alice.Deliver("by the node that is left", w.Bob.Addr())
	w.Bob.MustSync()
	check.Equal(t, "messages", w.Bob.MustFolder(ua.Inbox).Messages, 3)
}

// stalled is a socket whose writes wait while a lock is held.
type stalled struct {
	net.Conn
	line *sync.RWMutex
}

func (s stalled) Write(p []byte) (int, error) {
	s.line.RLock()
	defer s.line.RUnlock()
	return s.Conn.Write(p)
}

// knock is a socket that tells when it is closed.
type knock struct {
	net.Conn
	closed func()
}

func (k knock) Close() error {
	k.closed()
	return k.Conn.Close()
}

func TestASlowConnectionIsKept(t *testing.T) {
	t.Parallel()
	s := tatest.Start(t, "a.example")
	var line sync.RWMutex
	var loggedIn atomic.Bool
	knocked := make(chan struct{})
	closed := sync.OnceFunc(func() { close(knocked) })
	config := link.Config{ServerKey: s.Agent().Link().Key, Signer: keys.NewSecret().Signer(), Lane: link.Guest}
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address == "other:1" && !loggedIn.Load() {
			return nil, net.ErrClosed
		} else if address == "other:1" {
			// It answers only once this node has, so that no load can decide the matter.
			select {
			case <-knocked:
			case <-ctx.Done():
			}
		}
		socket, err := new(net.Dialer).DialContext(ctx, network, s.Door.Address())
		switch {
		case err != nil:
			return nil, err
		case !loggedIn.Load():
			return stalled{socket, &line}, nil
		case address == "other:1":
			return socket, nil
		}
		return knock{socket, closed}, nil
	}
	conn := check.Must(wire.Dial(t.Context(), []string{"own:1", "other:1"}, config))(t)
	defer conn.Close()
	loggedIn.Store(true)
	line.Lock()
	release := sync.OnceFunc(line.Unlock)
	defer release()
	answer := make(chan error, 1)
	go func() { answer <- check.Err(wire.Clock.Call(t.Context(), conn, wire.Nothing{})) }()
	select {
	case <-knocked:
	case err := <-answer:
		t.Fatalf("the request ended before the node was asked after: %v", err)
	}
	release()
	check.OK(t, <-answer)
	check.OK(t, check.Err(wire.Clock.Call(t.Context(), conn, wire.Nothing{})))
}
