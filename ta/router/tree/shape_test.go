package tree_test

import (
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
)

func TestAChainForms(t *testing.T) {
	t.Parallel()
	chain := tatest.Chain(t, "a.example", "b.example", "c.example")
	check.Equal(t, "the root's parent", chain[0].Position().Parent, "")
	check.Equal(t, "the middle's child", slices.Equal(chain[1].Position().Children, []keys.Domain{"c.example"}), true)
}
