package members

import (
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

type known struct {
	Domain, Source, Via string
	Member              bool
}

func knows(t *testing.T, s *rig.Server, want known) bool {
	return slices.Contains(rig.Decode[known](t, s.Umsd("peer", "ls", "--json")+"\n"), want)
}

// ends starts a chain of three, and returns once its ends know each other.
func ends(t *testing.T) (a, c *rig.Server) {
	t.Parallel()
	chain := rig.NewChain(t, "a.example", "b.example", "c.example")
	a, c = chain[0], chain[2]
	rig.Await(t, "each end has the other for a member", func() bool {
		return strings.Contains(a.Umsd("peer", "ls"), "via b.example") && strings.Contains(c.Umsd("peer", "ls"), "via b.example")
	})
	return a, c
}

func TestMailAndOpenTargetsCrossAChain(t *testing.T) {
	a, c := ends(t)
	alice, carol := a.AddUser("alice"), c.AddUser("carol")
	rig.WantContains(t, a.Umsd("status"), "3 servers in the tree")
	check.Equal(t, "how its neighbour is known", knows(t, a, known{"b.example", "link", "b.example", true}), true)

	alice.Send(carol.Address, "-s", "Hello", "-m", "from the other end", "--wait")
	request := rig.Only(t, carol.Ls("requests"))
	check.Equal(t, "a stranger's mail", request.From+": "+request.Subject, "alice@a.example: Hello")
	check.Equal(t, "it is verified", request.Verified, true)
	carol.Ums("reply", request.ID, "-m", "and back", "--wait")
	check.Equal(t, "the answer is verified", rig.Only(t, alice.Ls()).Verified, true)
	check.Equal(t, "how it is known", knows(t, a, known{"c.example", "tree", "b.example", true}), true)

	carol.Ums("new", "group", "birds", "--public")
	carol.Send("birds", "-s", "A heron", "-m", "by the pond", "--wait")
	alice.Ums("accept", "birds@c.example")
	alice.Send("birds", "-s", "A wren", "-m", "in the hedge", "--wait")
	for _, d := range []*rig.Device{alice, carol} {
		rig.Await(t, d.Address+" has both posts", func() bool { return len(d.Ls("birds")) == 2 })
	}

	c.Stop()
	rig.Await(t, "the status says who is away", func() bool { return strings.Contains(a.Umsd("status"), "3 servers in the tree, 1 of them away") })
	alice.Send(carol.Address, "-s", "Meanwhile", "-m", "it waits")
	c.Serve("--parent", "b.example")
	alice.AwaitDelivery()
	a.WantClean()
	c.WantClean()
}

func TestADeviceDropsTheTreesKeyOnceALinkOverrulesIt(t *testing.T) {
	a, c := ends(t)
	alice, carol, dave := a.AddUser("alice"), c.AddUser("carol"), c.AddUser("dave")
	carol.Send(alice.Address, "-s", "Before", "-m", "believed", "--wait")
	check.Equal(t, "on the tree's word", rig.Only(t, alice.Ls("requests")).Verified, true)

	dave.Send(alice.Address, "-s", "After", "-m", "not believed", "--wait")
	a.Umsd("peer", "add", rig.NewServer(t, "c.example").Umsd("link"))
	check.Equal(t, "what is refused", rig.Only(t, alice.Ls("refused")).Subject, "After")
}
