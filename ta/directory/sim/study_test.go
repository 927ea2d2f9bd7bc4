//go:build !race

// The race detector would make these take minutes, and one task runs at a time.

package sim

import (
	"fmt"
	"runtime/debug"
	"sync"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/directory"
)

var findings = sync.OnceValue(func() Findings {
	defer debug.SetGCPercent(debug.SetGCPercent(200)) // collecting is otherwise a quarter of the time
	return Study(1)
})

func TestAMillionOperationsUnderChurnLoseNothing(t *testing.T) {
	r := findings().Million
	wantNoFault(t, r)
	check.Equal(t, "operations", r.Puts+r.Gets, 1_000_000)
	check.Equal(t, "under one in a hundred unavailable", r.Unavailable < 10_000, true)
	check.Equal(t, "gets from copies", r.FromCopies > 0, true)
	for _, e := range Survivable {
		check.Equal(t, "there was a "+e.String(), r.Events[e] > 0, true)
	}
}

func TestMoreThanTheQuorumsAllowLosesValues(t *testing.T) {
	check.Equal(t, "with two disks wiped", findings().DoubleWipes.Faults.Lost > 0, true)
	check.Equal(t, "with quorums that do not meet", findings().WeakQuorums.Faults.Lost > 0, true)
}

func TestCopiesRelieveTheOwnersOfMuchReadKeys(t *testing.T) {
	with, without := findings().Crowd, findings().CrowdWithoutCopies
	wantNoFault(t, with)
	check.Equal(t, "gets from copies where there are none", without.FromCopies, 0)
	if 3*with.BusiestReads > 2*without.BusiestReads {
		t.Errorf("the busiest owner served %d reads with copies, and %d without", with.BusiestReads, without.BusiestReads)
	}
}

// Small rings are where most of the members own most of the keys, and quorums shrink.
func TestOtherSizesAndQuorumsLoseNothing(t *testing.T) {
	for i, s := range []Scenario{
		{Members: 3}, {Members: 4}, {Members: 5}, {Members: 20},
		{Members: 2, Churn: []Event{Crash, Wipe, Join}},
		{Members: 7, Quorums: directory.Quorums{N: 5, R: 3, W: 3}},
		{Members: 5, Quorums: directory.Quorums{N: 3, R: 1, W: 3}},
	} {
		if s.Seed, s.Operations, s.Rate = uint64(i), 3000, 4; s.Churn == nil {
			s.Churn = Survivable
		}
		check.Equal(t, fmt.Sprintf("%+v", s), Run(s).Faults, Faults{})
	}
}
