package topology

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/tatest"
)

// Cluster is a site that has three machines.
type Cluster struct {
	World      *World
	Site, Peer *Site
	// Nodes starts with the site's first machine.
	Nodes []*Node

	link    string
	steered atomic.Pointer[Node]
}

// Node is a machine of a cluster.
type Node struct {
	*Machine
	// Name is where the others reach it.
	Name string
	// Links carry all that it and the others say to each other, after [Cluster.Relay].
	Links []*tatest.Link

	listen string
}

func (c *Cluster) String() string { return "the cluster of " + c.Site.Domain }
func (n *Node) String() string    { return n.Server.name }

// NewCluster starts two organisations that are each other's peers, with a user of each habit
// at each. The first has two more machines, which stand idle until [Cluster.Convert].
// The programs are the released ones, so clocks do not move.
func NewCluster(t testing.TB, o Options) *Cluster {
	w, internet := newWorld(t, o.Patience, filepath.Dir(rig.Program(t, "umsd"))), discovertest.Start(t)
	w.addSite(t, "a.example", false, o.Quiet, internet)
	w.addSite(t, "b.example", false, o.Quiet, internet)
	c := &Cluster{World: w, Site: w.Sites[0], Peer: w.Sites[1]}
	for _, m := range []*Machine{
		c.Site.Machine, w.newMachine(t, "a.example-2", t.TempDir(), c.Site.Clock), w.newMachine(t, "a.example-3", t.TempDir(), c.Site.Clock),
	} {
		address := rig.FreeAddress(t)
		c.Nodes = append(c.Nodes, &Node{Machine: m, Name: address, listen: address})
	}
	w.cluster = c
	must(t, c.Site.Umsd, "peer", "add", must(t, c.Peer.Umsd, "link"), "--mirror", "100GiB")
	must(t, c.Peer.Umsd, "peer", "add", must(t, c.Site.Umsd, "link"), "--mirror", "100GiB")
	w.populate(t)
	terminal, clients := w.UsersOf(Terminal), w.UsersOf(Bridged, Hosted)
	w.foundAll(t, []Target{
		{"room", "ab", false, []*User{terminal[0], terminal[1]}},
		{"group", "ba", true, []*User{terminal[1], terminal[0]}},
		{"room", "chat", true, clients},
		{"room", "office", false, clients},
		{"group", "news", false, clients},
	})
	return c
}

// Convert stops the site's server, makes it the first of three nodes, and returns once they
// are whole. The flags are for `umsd cluster init`.
func (c *Cluster) Convert(flags ...string) error {
	first := c.Nodes[0]
	if err := first.Server.Stop(); err != nil {
		return err
	}
	link, err := first.Umsd.Run(slices.Concat([]string{"cluster", "init"}, first.flags(), flags)...)
	if err != nil {
		return err
	}
	c.link = strings.TrimSpace(link)
	for _, n := range c.Nodes[1:] {
		if err := c.Wipe(n); err != nil {
			return err
		}
	}
	return c.Start()
}

func (n *Node) flags() []string { return []string{"--cluster", n.Name, "--cluster-listen", n.listen} }

// Wipe gives a node that is not running a new directory, which has joined with the addresses of the old.
func (c *Cluster) Wipe(n *Node) error {
	if err := os.RemoveAll(n.Dir); err != nil {
		return err
	}
	return check.Err(n.Umsd.Run(append([]string{"cluster", "join", c.link, "--listen", n.Endpoint}, n.flags()...)...))
}

// Start starts the nodes that are not running, and returns once all three are whole: each is
// ready, and sees one leader with two followers.
func (c *Cluster) Start() error {
	var nodes errgroup.Group
	for _, n := range c.Nodes {
		nodes.Go(func() error {
			if err := n.Server.Start(); err != nil {
				return err
			}
			return c.AwaitView(n, "a whole cluster", func(v View) bool { return len(v.With("leader")) == 1 && len(v.With("follower")) == 2 })
		})
	}
	return nodes.Wait()
}

// View is what `umsd cluster status` says at one node, by the names of the nodes.
type View map[string]Standing

// Standing is a line of a view.
type Standing struct {
	Node, Role string
	Position   uint64
}

// With returns the names of the nodes that have a role.
func (v View) With(role string) (names []string) {
	for name, s := range v {
		if s.Role == role {
			names = append(names, name)
		}
	}
	return names
}

// AwaitView returns once a node's view is as wanted.
func (c *Cluster) AwaitView(at *Node, what string, wanted func(View) bool) error {
	return c.World.Retry(fmt.Sprintf("%s sees %s", at, what), func() error {
		view := View{}
		err := Each(at.Umsd, func(s Standing) error { view[s.Node] = s; return nil }, "cluster", "status")
		if err == nil && !wanted(view) {
			err = fmt.Errorf("it sees %v", view)
		}
		return err
	})
}

// Roles returns the nodes of a whole cluster, the leader first.
func (c *Cluster) Roles() (nodes []*Node, _ error) {
	err := c.AwaitView(c.Nodes[0], "a leader", func(v View) bool {
		at := slices.IndexFunc(c.Nodes, func(n *Node) bool { return v[n.Name].Role == "leader" })
		if at >= 0 {
			nodes = slices.Concat(c.Nodes[at:], c.Nodes[:at])
		}
		return at >= 0
	})
	return nodes, err
}

// AwaitFollowers returns once every node has applied what any had when it was called.
func (c *Cluster) AwaitFollowers() error {
	var goal uint64
	for _, n := range c.Nodes {
		if err := c.AwaitView(n, "itself", func(v View) bool { goal = max(goal, v[n.Name].Position); return true }); err != nil {
			return err
		}
	}
	for _, n := range c.Nodes {
		if err := c.AwaitView(n, "itself caught up", func(v View) bool { return v[n.Name].Position >= goal }); err != nil {
			return err
		}
	}
	return nil
}

// Steer has mail clients and other mail servers connect to one node alone, or with nil to any.
func (c *Cluster) Steer(to *Node) { c.steered.Store(to) }

func (m *Machine) ports() []string {
	return []string{m.MX, m.doors.SMTP, m.doors.IMAP, m.doors.IRC, m.doors.NNTP}
}

// resolve returns the addresses to try in place of one.
func (c *Cluster) resolve(address string) (choices []string) {
	port := slices.Index(c.Site.ports(), address)
	if port < 0 {
		return []string{address}
	}
	if only := c.steered.Load(); only != nil {
		return []string{only.ports()[port]}
	}
	for _, i := range rand.Perm(len(c.Nodes)) {
		choices = append(choices, c.Nodes[i].ports()[port])
	}
	return choices
}
