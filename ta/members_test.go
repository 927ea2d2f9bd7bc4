package ta_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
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

// askAsMember makes a request that is open to peers only.
func askAsMember(t *testing.T, from, to *tatest.Server) error {
	return check.Err(peers.AskMember(t.Context(), from.Agent().Peers(), to.Config.Domain, wire.WebSite, to.Config.Domain))
}

func TestMailCrossesTheTreeBothWays(t *testing.T) {
	_, a, c := chain(t, "c.example")
	alice, carol := join(t, a, "alice"), join(t, c, "carol")
	check.Is(t, "a member is no peer", askAsMember(t, a, c), wire.Unavailable)
	check.OK(t, check.Err(a.Agent().Peers().Member(t.Context(), "c.example")))
	check.OK(t, check.Err(c.Agent().Peers().Connect(t.Context(), "a.example")))

	hers, his := alice.newTarget(tism.Keep), carol.newTarget(tism.Keep)
	small := carol.post(hers)
	large, body := alice.sendLarge(his, 3<<20)
	alice.await(large, wire.Delivered, "")
	alice.has(small)
	carol.has(large)
	a.Stop()
	carol.reads(large, body)
}
