package ta_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/discover/discovertest"
	"example.org/ums/ta/peers"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// chain starts three servers, of which the two ends have no link.
func chain(t *testing.T, far keys.Domain, options ...func(*ta.Config)) (tree tatest.Tree, a, c *tatest.Server) {
	t.Parallel()
	tree = tatest.Grow(t, []keys.Domain{"hub.example", "a.example", far}, options...)
	return tree, tree[1], tree[2]
}

// greets connects one server to another by its name, as mail does.
func greets(t *testing.T, from, to *tatest.Server) error {
	return check.Err(peers.Ask(t.Context(), from.Agent().Peers(), to.Config.Domain, wire.WebSite, to.Config.Domain))
}

func awaitGreeting(t *testing.T, from, to *tatest.Server) {
	t.Helper()
	check.Eventually(t, string(from.Config.Domain)+" reaches "+string(to.Config.Domain), func() bool { return greets(t, from, to) == nil })
}

func peerOf(s *tatest.Server, domain keys.Domain) wire.Peer {
	return check.Sure(s.Agent().Store().Peer(domain))
}

func keyOf(s *tatest.Server) keys.Public { return s.Agent().Link().Key }

func census(s *tatest.Server) wire.Census {
	return tatest.Operate(s, wire.Report, wire.Nothing{}).Census
}

func TestMailCrossesTheTreeBothWays(t *testing.T) {
	tree, a, c := chain(t, "c.example")
	alice, carol := join(t, a, "alice"), join(t, c, "carol")
	hers, his := alice.newTarget(tism.Keep), carol.newTarget(tism.Keep)
	small := carol.post(hers)
	large, body := alice.sendLarge(his, 2<<20)
	alice.await(large, wire.Delivered, "")
	alice.has(small)
	carol.has(large)

	known := peerOf(a, "c.example")
	check.Equal(t, "the pinned key", known.Pinned, keyOf(c))
	check.Equal(t, "its allowance", known.Allowed(), 0)
	issuer := tatest.Operate(a, wire.Issuers, []keys.Domain{"c.example"})[0]
	check.Same(t, "its keys", issuer.Keys, []keys.Public{keyOf(c)})
	check.Equal(t, "it is a stranger, on the tree's word", issuer.Provisional && !issuer.Near, true)

	// Mail waits for the relay, and needs no prompting when that is back.
	tree[0].Stop()
	carol.reads(large, body)
	waiting := carol.send(hers)
	carol.await(waiting, wire.Queued, wire.Unavailable)
	tree[0].Restart()
	carol.await(waiting, wire.Delivered, "")
}

func TestAMemberIsDialledWhereItsAddressIsAllowed(t *testing.T) {
	internet := discovertest.Start(t)
	tree, a, c := chain(t, "c.example", func(c *ta.Config) { c.Discovery = internet.Config() })
	tree[0].Stop()
	awaitGreeting(t, a, c)
	c.Door.Cut()
	check.Eventually(t, "it is out of reach", func() bool { return errors.Is(greets(t, a, c), wire.Unavailable) })
	tree[0].Restart()
	awaitGreeting(t, a, c)
}

func TestAMemberIsNoPeerUntilItsNameIsBelieved(t *testing.T) {
	_, a, c := chain(t, "c.example")
	var conn *peers.Conn
	check.Eventually(t, "it logs in", func() bool {
		conn, _ = a.Agent().Peers().Member(t.Context(), "c.example")
		return conn != nil
	})
	check.Equal(t, "the key", conn.Key, keyOf(c))
	check.Is(t, "a peer's request", check.Err(wire.Deliver.Call(t.Context(), conn, nil)), wire.Unavailable)
	check.Is(t, "an operator's request", check.Err(wire.Users.Call(t.Context(), conn, "")), wire.Denied)
	check.Equal(t, "either has pinned the other", peerOf(a, "c.example").IsPinned() || peerOf(c, "a.example").IsPinned(), false)

	awaitGreeting(t, a, c)
	check.Is(t, "the roll, for one that is no neighbour", check.Err(wire.Roll.Call(t.Context(), conn, wire.RollCursor{})), wire.Denied)

	tatest.Operate(c, wire.BlockPeer, "a.example")
	check.Is(t, "mail from a blocked member", greets(t, a, c), wire.Unavailable)
	check.Is(t, "mail to it", greets(t, c, a), wire.Denied)
	check.Is(t, "the directory's way to it", check.Err(c.Agent().Peers().Member(t.Context(), "a.example")), wire.Unavailable)
	check.Equal(t, "the ring stays the same for all", census(c).Members, 3)
}

func TestTheRollOutlastsRestartsAndShortOutages(t *testing.T) {
	tree, a, c := chain(t, "c.example")
	awaitGreeting(t, a, c)
	tree[0].Stop()
	a.Restart()
	check.Equal(t, "after a restart", census(a), wire.Census{Members: 3, Away: 2})
	check.Equal(t, "why it is out of reach", fmt.Sprint(check.Err(a.Agent().Peers().Member(t.Context(), "c.example"))),
		"cannot reach c.example: the tree does not lead from a.example to c.example just now")
	tree[0].Restart()
	c.Restart()
	tree.Await()
	awaitGreeting(t, a, c)

	c.Stop()
	tree.Outlast(c)
	check.Is(t, "mail for one that has left waits", greets(t, a, c), wire.Unavailable)
	c.Restart()
	tree.Await()
	awaitGreeting(t, a, c)
}

func TestAServerThatIsMadeAnewGetsBackIn(t *testing.T) {
	tree, a, c := chain(t, "c.example")
	awaitGreeting(t, a, c)
	first := keyOf(c)
	tree.Replace(c)
	tree.Await()
	check.Eventually(t, "the directory reaches it", func() bool {
		conn, err := a.Agent().Peers().Member(t.Context(), "c.example")
		return err == nil && conn.Key == keyOf(c)
	})
	check.Is(t, "mail to it", greets(t, a, c), wire.Unavailable)
	check.Is(t, "mail from it", greets(t, c, a), wire.Unavailable)
	check.Same(t, "the issuer", tatest.Operate(a, wire.Issuers, []keys.Domain{"c.example"})[0].Keys, []keys.Public{first})

	tatest.Operate(a, wire.RemovePeer, "c.example")
	awaitGreeting(t, a, c)
	awaitGreeting(t, c, a)
	check.Same(t, "the issuer", tatest.Operate(a, wire.Issuers, []keys.Domain{"c.example"})[0].Keys, []keys.Public{keyOf(c)})
}

func TestWaysFollowTheTreeAsItHeals(t *testing.T) {
	tree, a, middle := chain(t, "middle.example")
	leaf := tatest.Start(t, "leaf.example", tatest.Under("middle.example", "hub.example"))
	tatest.Connect(middle, leaf)
	leaf.AwaitParent(middle)
	tatest.Connect(tree[0], leaf)
	append(tree, leaf).Await()
	awaitGreeting(t, a, leaf)

	middle.Stop()
	leaf.AwaitParent(tree[0])
	awaitGreeting(t, a, leaf)
	awaitGreeting(t, leaf, a)
	middle.Restart()
	leaf.AwaitParent(middle)
	check.Eventually(t, "the way is the first one again", func() bool {
		return slices.ContainsFunc(tree[0].Members(), func(m wire.Membership) bool { return m.Link.Domain == "leaf.example" && m.Via == "middle.example" })
	})
	awaitGreeting(t, a, leaf)
}

func TestANeighbourThatIsRemovedLeavesAtOnce(t *testing.T) {
	tree, a, _ := chain(t, "c.example")
	tatest.Operate(tree[0], wire.RemovePeer, "c.example")
	check.Equal(t, "at its neighbour", census(tree[0]).Members, 2)
	check.Eventually(t, "it has left everywhere", func() bool { return census(a).Members == 2 })
}
