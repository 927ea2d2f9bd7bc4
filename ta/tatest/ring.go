package tatest

import (
	"fmt"

	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
)

// AwaitRing is Await, and also waits until each server has been handed its part of the
// directory. Until then a key may have no quorum once one of them stops.
func (tree Tree) AwaitRing() Tree {
	tree.Await()
	for _, s := range tree {
		s.t.Helper()
		check.Eventually(s.t, fmt.Sprint(s.Config.Domain, " has its part of the ring"), func() bool {
			ring := Operate(s, wire.Report, wire.Nothing{}).Directory
			return ring.Members == len(tree) && ring.Behind == 0
		})
	}
	return tree
}
