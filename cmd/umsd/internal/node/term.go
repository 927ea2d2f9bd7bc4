package node

import (
	"context"
	"net"
	"net/netip"
	"time"

	"example.org/ums/gateways/door"
	"example.org/ums/gateways/relay"
	"example.org/ums/gateways/web/operator/history"
	"example.org/ums/ta"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/cluster/conduit"
	"example.org/ums/ta/cluster/front"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/wire"
)

// hostedDir has the caches of hosted accounts, which keep their own copies.
const hostedDir = "hosted"

// shared names the keys, the certificates and the history that the next leader needs.
func shared() []string { return append(member.Shared(), "acme", history.File) }

// Term is what an agent and its gateways need of a node, for as long as that leads.
type Term struct {
	*cluster.Term
	// Ports has an address for each kind of port that some node had when the term began.
	Ports map[string]string

	node  *Node
	lobby *lobby
}

func (n *Node) lead(term *cluster.Term) error {
	n.leads.Store(true)
	defer n.leads.Store(false)
	return n.config.Lead(&Term{term, n.front.Ports(), n, newLobby(term.Context())})
}

// Configure makes an agent the cluster's.
func (t *Term) Configure(c *ta.Config) {
	c.Copies, c.Hold, c.Nodes, c.Crates = t.Term, t.Hold, t.Endpoints, t.node.crates
}

// Front is for [ta.Agent.Serve]. It lasts until the agent closes, so that clients of
// other nodes get the last words of the gateways.
func (t *Term) Front(c bus.Config) (ta.Front, error) {
	return t.node.front.Lead(context.WithoutCancel(t.Context()), front.Term{
		Number: t.Number(), Hold: t.Hold, Admit: c.Admit, Handle: c.Handle, Receive: t.lobby.receive,
	})
}

// Door gives the clients that come by one kind of port, on any node. It has no TLS yet.
func (t *Term) Door(name string, loopback bool) door.Door {
	at, _ := netip.ParseAddrPort(t.Ports[name]) // A port that no node has is told to nobody.
	arrivals := entrance{t.lobby.inlet(conduit.Door{Name: name, Loopback: loopback}), net.TCPAddrFromAddrPort(at)}
	return door.Door{Listener: door.DefaultCaps(t.node.config.Log).Around(arrivals), Loopback: loopback}
}

// Nodes lists those of the cluster.
func (t *Term) Nodes() []wire.NodeStatus { return t.node.cluster.Status() }

// Share keeps the shared files the same on all nodes, until ctx ends.
func (t *Term) Share(ctx context.Context) {
	for ticks := time.Tick(3 * time.Second); ctx.Err() == nil; {
		for _, name := range shared() {
			if err := t.Keep(name); err != nil && ctx.Err() == nil {
				t.node.config.Log.Warn("cannot copy a file to the other nodes", "file", name, "error", err)
			}
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

// Fence returns a dial whose connections write only while this node leads. The log cannot
// take back mail that a deposed leader has sent to the internet.
func (t *Term) Fence(dial relay.Dial) relay.Dial { return fence(dial, t.Hold) }
