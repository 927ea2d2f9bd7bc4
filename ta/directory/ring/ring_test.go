package ring_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire/record"
)

func domains(n int) (all []keys.Domain) {
	for i := range n {
		all = append(all, keys.Domain(fmt.Sprintf("ta%d.example", i)))
	}
	return all
}

func TestOwnersAreDistinctAndDependOnTheSetAlone(t *testing.T) {
	for n := range 9 {
		members := domains(n)
		r := ring.New(members, 3)
		slices.Reverse(members)
		other := ring.New(append(members, members...), 3)
		for i := range ring.Arcs {
			arc := ring.Arc(i)
			check.Equal(t, "distinct owners", len(slices.Compact(slices.Sorted(slices.Values(r.Owners(arc))))), min(n, 3))
			check.Equal(t, "near members", len(r.Near(arc)), min(n, 6))
			check.Equal(t, "the same owners", slices.Equal(r.Owners(arc), other.Owners(arc)), true)
		}
	}
}

func TestANewMemberMovesNothingBetweenOthers(t *testing.T) {
	for n := 3; n < 20; n++ {
		members := domains(n + 1)
		before, after := ring.New(members[:n], 3), ring.New(members, 3)
		for i := range ring.Arcs {
			arc := ring.Arc(i)
			rest := slices.DeleteFunc(slices.Clone(after.Owners(arc)), func(d keys.Domain) bool { return d == members[n] })
			check.Same(t, "the other owners", rest, before.Owners(arc)[:len(rest)])
		}
	}
}

func TestSharesAreEven(t *testing.T) {
	for _, n := range []int{5, 10, 20} {
		members := domains(n)
		r, fair := ring.New(members, 3), 3*ring.Arcs/n
		for _, member := range members {
			owned := 0
			for arc := range ring.Arcs {
				if r.Owns(member, ring.Arc(arc)) {
					owned++
				}
			}
			if owned < fair/2 || owned > fair*3/2 {
				t.Errorf("one of %d members has %d arcs, where %d would be fair", n, owned, fair)
			}
		}
	}
}

// All members must agree on these, whatever their version.
func TestTheRingDoesNotChange(t *testing.T) {
	r := ring.New(domains(10), 3)
	check.Equal(t, "owners", fmt.Sprint(r.Owners(0), r.Owners(255)), "[ta1.example ta8.example ta0.example] [ta2.example ta7.example ta1.example]")
}

func TestAnIDTellsLeasesApart(t *testing.T) {
	keeper, value := keys.Secret{1}.Signer(), record.NewImmutable([]byte("value"))
	l := value.Lease(keeper, 1e6, time.Hour)
	check.Equal(t, "time", ring.KeptUntil(ring.ID(l)), l.KeptUntil())
	for _, other := range []record.Leased{
		value.Lease(keys.Secret{2}.Signer(), 1e6, time.Hour),
		value.Lease(keeper, 2e6, time.Hour-time.Second),
		record.NewImmutable([]byte("other")).Lease(keeper, 1e6, time.Hour),
	} {
		check.Equal(t, "equal IDs", ring.ID(other) == ring.ID(l), false)
	}
}
