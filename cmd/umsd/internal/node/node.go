// Package node puts together what one machine of a cluster runs for its whole life: the
// mesh, its copy of the data, the front that clients dial, and the ports of the gateways.
// What runs only while it leads gets a [Term].
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.org/ums/ta/bus"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/cluster/crates"
	"example.org/ums/ta/cluster/front"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/datadir"
)

// Config is what a node needs.
type Config struct {
	Dir    string
	Member member.Member
	Mesh   mesh.Config
	// Listen and Advertise are as for an agent.
	Listen    string
	Advertise []string
	// Ports are closed by Run.
	Ports   Ports
	Version string
	// Lead is as in a [cluster.Config].
	Lead func(*Term) error
	Log  *slog.Logger
}

// Node is safe for concurrent use.
type Node struct {
	config  Config
	mesh    *mesh.Mesh
	cluster *cluster.Node
	crates  *crates.Crates
	front   *front.Front
	leads   atomic.Bool
}

// Open takes the node's addresses, and waits for no other node. Call Close afterwards.
func Open(ctx context.Context, config Config) (*Node, error) {
	config.Mesh.Log = config.Log
	m, err := mesh.Open(ctx, config.Mesh)
	if err != nil {
		return nil, err
	}
	n := &Node{config: config, mesh: m}
	if err := n.open(); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func (n *Node) open() (err error) {
	c, own := n.config, n.config.Member
	// The front has the address that the cluster needs, and the cluster the front's leader.
	opened := make(chan struct{})
	defer close(opened)
	n.front, err = front.Open(front.Config{
		Mesh: n.mesh, Name: own.Name, Listen: c.Listen, Signer: own.Agent(), Operator: own.Operator().Public(), Ports: c.Ports.addresses(), Log: c.Log,
		Leader: func() (uint64, <-chan struct{}) {
			if <-opened; n.cluster == nil {
				return 0, nil
			}
			return n.cluster.Leader()
		},
		Local: func(ctx context.Context, r bus.Request) ([]byte, bool) {
			if <-opened; n.cluster == nil {
				return nil, false
			}
			return n.cluster.Answer(ctx, r.Op, r.Body)
		},
	})
	if err != nil {
		return fmt.Errorf("%w; stop what has that address, or change listen in umsd.toml", err)
	}
	if len(c.Advertise) == 0 {
		c.Advertise = []string{n.front.Address()}
	}
	n.crates = crates.Open(n.mesh)
	opening, err := cluster.Open(cluster.Config{
		Dir: c.Dir, Mesh: n.mesh, Secret: own.Secret, Name: own.Name, Endpoints: c.Advertise, Version: c.Version, Log: c.Log,
		Shared:  slices.Concat(shared(), []string{hostedDir}),
		Prepare: func(ctx context.Context) error { return n.crates.Import(ctx, c.Dir) },
		Lead:    n.lead,
	})
	if err != nil {
		return err
	}
	n.cluster = opening
	return errors.Join(crates.Tidy(c.Dir), datadir.NoteAddress(c.Dir, n.front.Address()))
}

// Run returns nil once ctx has ended or the node has left, or else why it cannot go on. It
// calls ready when it has first caught up and can serve clients.
func (n *Node) Run(ctx context.Context, ready func()) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// The node goes on following while the clients of its ports finish.
	belonging, resign := context.WithCancel(context.WithoutCancel(ctx))
	var ended, refused error
	var work sync.WaitGroup
	work.Go(func() {
		defer stop()
		ended = n.cluster.Run(belonging)
	})
	work.Go(func() {
		defer stop()
		select {
		case refused = <-n.mesh.Refused():
		case <-ctx.Done():
		}
	})
	work.Go(func() {
		if n.awaitService(ctx) {
			ready()
		}
	})
	n.config.Ports.serve(ctx, n.front)
	resign()
	if work.Wait(); errors.Is(ended, cluster.ErrLeft) {
		n.config.Log.Info(ended.Error()) // It is no failure, for a service manager to restart.
		return nil
	}
	return errors.Join(refused, ended)
}

func (n *Node) awaitService(ctx context.Context) bool {
	select {
	case <-n.cluster.Ready():
	case <-ctx.Done():
	}
	// The operator may stop the next node as soon as this one is ready.
	if n.mesh.AwaitFilled(ctx) != nil {
		return false
	}
	for ctx.Err() == nil && n.front.Await(ctx) != nil {
		time.Sleep(50 * time.Millisecond)
	}
	return ctx.Err() == nil
}

// Close cuts every client, and leaves the mesh.
func (n *Node) Close() error {
	if n.front != nil {
		n.front.Close()
	}
	n.mesh.Close()
	return nil
}

// Address returns where clients reach this node.
func (n *Node) Address() string { return n.front.Address() }

// Connections counts the devices and agents that are logged in at this node.
func (n *Node) Connections() int { return n.front.Connections() }

// Leads reports whether this node does.
func (n *Node) Leads() bool { return n.leads.Load() }

// Trouble returns why the node is not caught up with a leader, in words for anyone.
func (n *Node) Trouble() error {
	if err := n.front.Trouble(); err != nil {
		return err
	} else if n.cluster.Waiting() != "" {
		return errors.New("this node has not caught up with its leader; `umsd cluster status` says why")
	}
	return nil
}
