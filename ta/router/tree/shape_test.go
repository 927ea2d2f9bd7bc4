package tree_test

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
)

func awaitRefusal(t *testing.T, s *tatest.Server, words string) {
	t.Helper()
	check.Eventually(t, "the status says: "+words, func() bool {
		p := s.Position()
		return p.Parent == "" && len(p.Passed) > 0 && strings.Contains(p.Passed[0].Reason, words)
	})
}

func TestALoopIsRefused(t *testing.T) {
	t.Parallel()
	a := tatest.Start(t, "a.example", tatest.Under("c.example"))
	b, _ := a.StartChild("b.example")
	c, _ := b.StartChild("c.example")
	tatest.Connect(a, c)
	awaitRefusal(t, a, "close a loop")
	check.Same(t, "the middle's children", b.Position().Children, []keys.Domain{"c.example"})
}

func TestBothEndsNeedALinkAndMayGetItLate(t *testing.T) {
	t.Parallel()
	a, b := tatest.Start(t, "a.example"), tatest.Start(t, "b.example", tatest.Under("a.example"))
	awaitRefusal(t, b, "`umsd peer add` with the link of a.example")
	b.Trust(a)
	awaitRefusal(t, b, "`umsd peer add` with the link of b.example")
	a.Trust(b)
	b.AwaitParent(a)

	for _, shun := range []wire.Op[keys.Domain, wire.Nothing]{wire.BlockPeer, wire.RemovePeer} {
		tatest.Operate(a, shun, "b.example")
		awaitRefusal(t, b, "a.example")
		check.Equal(t, "children after "+shun.Name, len(a.Position().Children), 0)
		a.Trust(b)
		b.AwaitParent(a)
	}
}

func TestAnOrphanFallsBackAndReturns(t *testing.T) {
	t.Parallel()
	chain := tatest.Chain(t, "a.example", "b.example")
	a, b := chain[0], chain[1]
	c, _ := b.StartChild("c.example", tatest.Under("b.example", "a.example"))
	tatest.Connect(a, c)
	b.Stop()
	c.AwaitParent(a)
	b.Restart()
	c.AwaitParent(b)
	b.AwaitParent(a)
}
