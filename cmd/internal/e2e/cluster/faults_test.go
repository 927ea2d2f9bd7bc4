package cluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"example.org/ums/cmd/internal/e2e/campaign/faults"
	"example.org/ums/cmd/internal/e2e/campaign/ledger"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/ta/tatest"
)

// A blow takes a node from its cluster. Once it is undone, the node may need starting.
type blow struct {
	name string
	deal func(c *topology.Cluster, n *topology.Node, chance *rand.Rand) (undo func() error, _ error)
}

var (
	kill = blow{"kill", func(_ *topology.Cluster, n *topology.Node, _ *rand.Rand) (func() error, error) {
		n.Server.Kill()
		return func() error { return nil }, nil
	}}
	pause = blow{"pause", func(_ *topology.Cluster, n *topology.Node, _ *rand.Rand) (func() error, error) {
		return n.Server.Resume, n.Server.Pause()
	}}
	wipe = blow{"wipe", func(c *topology.Cluster, n *topology.Node, _ *rand.Rand) (func() error, error) {
		n.Server.Kill()
		return func() error { return c.Wipe(n) }, nil
	}}
	blows = []blow{kill, pause, partition("cut off", faults.Refuse), partition("silence", faults.Swallow), wipe}
)

// partition parts a node from the others. Its clients still reach it.
func partition(name string, sever func(*tatest.Link, *rand.Rand) (heal func())) blow {
	return blow{name, func(_ *topology.Cluster, n *topology.Node, chance *rand.Rand) (func() error, error) {
		var heals []func()
		for _, link := range n.Links {
			heals = append(heals, sever(link, chance))
		}
		return func() error {
			for _, heal := range heals {
				heal()
			}
			return nil
		}, nil
	}}
}

// A fault is given the nodes of a whole cluster, the leader first.
type fault func(nodes []*topology.Node, chance *rand.Rand, last func()) error

func (s *siege) kinds() (kinds []faults.Kind) {
	for _, b := range blows {
		kinds = append(kinds, s.againstLeader(b))
	}
	return append(kinds,
		s.kind("one of those, to a follower", func(nodes []*topology.Node, chance *rand.Rand, last func()) error {
			return s.outlast(blows[chance.IntN(len(blows))], nodes[1+chance.IntN(2)], nodes[0], chance, last)
		}),
		s.kind("one of those, briefly", func(nodes []*topology.Node, chance *rand.Rand, last func()) error {
			return s.strike(blows[chance.IntN(len(blows))], nodes[chance.IntN(len(nodes))], chance, func() error { last(); return nil })
		}),
		s.kind("restart each in turn", s.roll),
		s.kind("lose the majority", s.loseMajority),
	)
}

// kind ends each fault with a whole cluster, that has kept its UIDs. No two overlap.
func (s *siege) kind(name string, f fault) faults.Kind {
	return faults.On(name, []*topology.Cluster{s.cluster}, func(_ *topology.Cluster, chance *rand.Rand, last func()) error {
		s.note("%s leads", s.nodes[0])
		if err := f(s.nodes, chance, last); err != nil {
			return err
		}
		return s.rally()
	})
}

// rally also finds the leader. To ask just before a fault would let its burst of load pass.
func (s *siege) rally() (err error) {
	if err = s.cluster.Start(); err == nil {
		err = s.readNumbers()
	}
	if err == nil {
		s.nodes, err = s.cluster.Roles()
	}
	return err
}

func (s *siege) note(format string, args ...any) {
	fmt.Fprintf(s.Timeline, "%s   %s\n", s.World.Stamp(), fmt.Sprintf(format, args...))
}

func (s *siege) againstLeader(b blow) faults.Kind {
	return s.kind(b.name+" the leader", func(nodes []*topology.Node, chance *rand.Rand, last func()) error {
		return s.outlast(b, nodes[0], nodes[1], chance, last)
	})
}

func (s *siege) strike(b blow, victim *topology.Node, chance *rand.Rand, meanwhile func() error) error {
	s.note("%s %s", b.name, victim)
	undo, err := b.deal(s.cluster, victim, chance)
	if err != nil {
		return err
	}
	err = meanwhile()
	s.note("%s may come back", victim)
	return errors.Join(err, undo())
}

// outlast keeps a node away for longer than a lease, and until the others serve without it.
func (s *siege) outlast(b blow, victim, witness *topology.Node, chance *rand.Rand, last func()) error {
	return s.strike(b, victim, chance, func() error {
		last()
		if err := s.cluster.AwaitView(witness, victim.String()+" away", func(v topology.View) bool { return v[victim.Name].Role == "away" }); err != nil {
			return err
		}
		return s.exchange()
	})
}

// roll is how nodes are upgraded. The next stops as soon as the last is ready.
func (s *siege) roll(nodes []*topology.Node, chance *rand.Rand, last func()) error {
	for turn, i := range chance.Perm(len(nodes)) {
		s.note("restart %s", nodes[i])
		if err := nodes[i].Server.Stop(); err != nil {
			return err
		}
		if turn == 0 {
			last()
		}
		if err := nodes[i].Server.Start(); err != nil {
			return err
		}
	}
	return nil
}

// loseMajority kills both followers, and requires the leader to confirm nothing that it is
// sent from then on. Each path has a session open with it, and tries it while its lease holds.
func (s *siege) loseMajority(nodes []*topology.Node, chance *rand.Rand, last func()) error {
	s.cluster.Steer(nodes[0])
	defer s.cluster.Steer(nil)
	eager := s.Load.Another(s.cluster.Site, chance)
	if err := eager.Await(0); err != nil {
		return err
	}
	s.note("kill %s and %s", nodes[1], nodes[2])
	nodes[1].Server.Kill()
	nodes[2].Server.Kill()

	fresh := slices.DeleteFunc(slices.Collect(s.Book.All()), func(m *ledger.Message) bool {
		return m.Fate() != ledger.Unsent || m.Keeper != s.cluster.Site.Domain
	})
	eager.Allow(1)
	fromPeer := make(chan error, 1)
	go func() { fromPeer <- s.Load.Deliver(s.outside, s.inside, ledger.Width) }()
	last()
	if err := s.cluster.AwaitView(nodes[0], "no leader", func(v topology.View) bool { return len(v.With("leader")) == 0 }); err != nil {
		return err
	}
	fresh = slices.DeleteFunc(fresh, func(m *ledger.Message) bool { return m.Fate() == ledger.Unsent })
	if s.note("%d messages were tried with no majority", len(fresh)); len(fresh) == 0 {
		return errors.New("nothing was sent while there was no majority")
	}
	for _, m := range fresh {
		if m.Fate() == ledger.Confirmed {
			return fmt.Errorf("one node of three has confirmed %s", m)
		}
	}
	if len(fromPeer) > 0 {
		return errors.Join(errors.New("one node of three has answered its peer's mail"), <-fromPeer)
	}

	defer eager.Wait()
	err := s.cluster.Start()
	s.World.Fail(err) // Or the senders would never end.
	return errors.Join(err, <-fromPeer, eager.Await(1))
}
