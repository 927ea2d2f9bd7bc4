package cluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"golang.org/x/sync/errgroup"

	"example.org/ums/cmd/internal/e2e/campaign"
	"example.org/ums/cmd/internal/e2e/campaign/checker"
	"example.org/ums/cmd/internal/e2e/campaign/faults"
	"example.org/ums/cmd/internal/e2e/campaign/ledger"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/cmd/internal/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestCampaign(t *testing.T) {
	t.Parallel()
	chance, s := rig.Seeded(t), newSiege(t)
	s.cluster.Relay(t)
	s.wage(t, s.kinds(), campaign.Messages(), chance)
}

// siege is a campaign against a cluster.
type siege struct {
	*campaign.Campaign
	cluster *topology.Cluster
	// inside and outside are at terminals, at the cluster and at its peer. The others are the cluster's.
	inside, outside, bridged, hosted *topology.User
	// nodes has the leader first, as of the end of the last fault.
	nodes []*topology.Node
	// numbers are the UIDs that the hosted user was last shown.
	numbers checker.Numbers
}

func newSiege(t *testing.T) *siege {
	c := topology.NewCluster(t, campaign.Options())
	terminal := c.World.UsersOf(topology.Terminal)
	return &siege{
		cluster: c, inside: terminal[0], outside: terminal[1],
		bridged: c.World.UsersOf(topology.Bridged)[0], hosted: c.World.UsersOf(topology.Hosted)[0],
	}
}

// wage goes from a single server to three stopped nodes. The flags are for `umsd cluster init`.
func (s *siege) wage(t *testing.T, kinds []faults.Kind, messages int, chance *rand.Rand, flags ...string) {
	s.Campaign = campaign.Begin(t, s.cluster.World, kinds, messages, chance)
	s.Then("as one server", s.useAlone)
	s.Then("becoming a cluster", func() error {
		if err := s.cluster.Convert(flags...); err != nil {
			return err
		}
		return errors.Join(s.exchange(), s.rally())
	})
	s.Wage()
	s.Then("comparing UIDs", s.compareNumbers)
	s.Then("comparing stores", func() error { return s.compareStores(t) })
	s.End()
	for _, count := range s.Verdict.Counts {
		if count.Failed > 0 {
			t.Errorf("%d messages failed by %s, though every recipient was there", count.Failed, count.Path)
		}
	}
}

// useAlone gives the single server mail by every path, large bodies and UIDs.
func (s *siege) useAlone() error {
	err := errors.Join(s.Load.Await(0), s.Load.Deliver(s.outside, s.inside, rig.Large), s.Load.Deliver(s.inside, s.hosted, rig.Large))
	// A bridge says 250 by itself for someone whom it cannot look up.
	for _, u := range s.World.Users {
		if u != s.bridged && err == nil {
			err = s.Load.Deliver(s.bridged, u, ledger.Width)
		}
	}
	if err == nil {
		err = s.readNumbers()
	}
	if err == nil && s.numbers.Len() == 0 {
		err = fmt.Errorf("%s is shown no mail", s.hosted)
	}
	return err
}

// exchange returns once mail has gone to the peer and come from it. So a device and the peer
// have each found a node that serves.
func (s *siege) exchange() error {
	var both errgroup.Group
	both.Go(func() error { return s.Load.Deliver(s.inside, s.outside, ledger.Width) })
	both.Go(func() error { return s.Load.Deliver(s.outside, s.inside, ledger.Width) })
	return both.Wait()
}

// readNumbers requires the hosted user's UIDs to be what they were.
func (s *siege) readNumbers() error {
	now, err := checker.ReadNumbers(s.World, s.hosted)
	if err == nil {
		err, s.numbers = now.Extend(s.numbers), now
	}
	return err
}

// compareNumbers goes round twice, so that each node has shown all that any other has.
func (s *siege) compareNumbers() error {
	defer s.cluster.Steer(nil)
	for range 2 {
		for _, n := range s.cluster.Nodes {
			s.cluster.Steer(n)
			if err := s.readNumbers(); err != nil {
				return fmt.Errorf("at %s: %w", n, err)
			}
		}
	}
	return nil
}

// compareStores kills the nodes, since after a clean stop the next would lead, and write. If
// the leader had written once more meanwhile, it starts them again.
func (s *siege) compareStores(t *testing.T) error {
	s.cluster.Peer.Server.Kill()
	s.bridged.Bridge.Kill()
	const tries = 10
	for try := 1; ; try++ {
		if err := errors.Join(s.cluster.Start(), s.cluster.AwaitFollowers()); err != nil {
			return err
		}
		var dirs []string
		for _, n := range s.cluster.Nodes {
			n.Server.Kill()
			dirs = append(dirs, n.Dir)
		}
		rows, err := checker.CompareNodes(dirs...)
		switch {
		case errors.Is(err, checker.ErrApart) && try < tries:
			t.Log(err)
			continue
		case err == nil && rows < s.Book.Len():
			return fmt.Errorf("the nodes have only %d rows, after %d messages", rows, s.Book.Len())
		case err == nil:
			t.Logf("the nodes have the same %d rows", rows)
		}
		return err
	}
}
