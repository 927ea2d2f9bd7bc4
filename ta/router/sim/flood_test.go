//go:build !race

// This has one goroutine, and the race detector would make it take minutes.

package sim

import (
	"testing"

	"example.org/ums/internal/check"
)

func TestASelectiveQueryCostsUnderATwentiethOfAFlood(t *testing.T) {
	t.Parallel()
	result := check.Must(Scenario{Seed: 1, Agents: 1000, Shops: 12}.Run())(t)
	for name, cost := range map[string]Cost{"one shop": result.One, "two or three": result.Few, "any author": result.Answered()} {
		if cost.Queries == 0 || cost.Share() >= 0.05 {
			t.Errorf("%s: %+v", name, cost)
		}
	}
}
