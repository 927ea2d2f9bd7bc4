package contentlist

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/ums/internal/check"
)

func TestBeforeIsTheStartOfTheListBackwards(t *testing.T) {
	eachShape(t, 2, func(t *testing.T, s shape, random *rand.Rand) {
		pool := s.draw(random, 300)
		ids := slices.Compact(slices.SortedFunc(slices.Values(sample(random, pool, 0.7)), ID.Compare))
		l := Open(stored(t, ids))
		for _, bound := range append(pool[:min(len(pool), 30)], ID{}, lastID) {
			var got []ID
			for id, err := range l.Before(bound) {
				check.OK(t, err)
				got = append(got, id)
			}
			below, _ := slices.BinarySearchFunc(ids, bound, ID.Compare)
			if slices.Reverse(got); !slices.Equal(got, ids[:below]) {
				t.Fatalf("%d IDs are below %x, want %d", len(got), bound, below)
			}
		}
	})
}

type countedNodes struct {
	Memory
	reads int
}

func (c *countedNodes) Get(key []byte) []byte {
	c.reads++
	return c.Memory.Get(key)
}

func TestBeforeReadsOnlyAPath(t *testing.T) {
	random, ids := seeded(1), make([]ID, 20_000)
	for i := range ids {
		ids[i] = idAt(random, uint64(i+1))
	}
	nodes := &countedNodes{Memory: stored(t, ids)}
	for id, err := range Open(nodes).Before(ids[7000]) {
		check.OK(t, err)
		check.Equal(t, "the first", id, ids[6999])
		break
	}
	if nodes.reads == 0 || nodes.reads > 30 {
		t.Errorf("it read %d nodes", nodes.reads)
	}
}
