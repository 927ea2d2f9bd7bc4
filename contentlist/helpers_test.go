package contentlist

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/ums/internal/check"
)

// epoch is the start of 2026, in microseconds.
const epoch = 1_767_225_600_000_000

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func idAt(random *rand.Rand, time uint64) ID {
	id := firstAt(time)
	for i := timeSize; i < idSize; i += 8 {
		binary.BigEndian.PutUint64(id[i:], random.Uint64())
	}
	return id
}

func timeOf(id ID) uint64 { return binary.BigEndian.Uint64(id[:]) }

// shape is a way in which IDs come about. Its source may repeat an ID.
type shape struct {
	name   string
	source func(*rand.Rand) func() ID
}

var (
	// steady is one arrival a second, on average.
	steady = shape{"steady", func(random *rand.Rand) func() ID {
		time := uint64(epoch)
		return func() ID {
			time += uint64(random.ExpFloat64() * 1e6)
			return idAt(random, time)
		}
	}}

	// bursts has on average 200 arrivals a millisecond apart, then an hour's rest.
	bursts = shape{"bursts", func(random *rand.Rand) func() ID {
		time := uint64(epoch)
		return func() ID {
			gap := 1e3
			if random.IntN(200) == 0 {
				gap = 3600e6
			}
			time += uint64(random.ExpFloat64() * gap)
			return idAt(random, time)
		}
	}}

	equalTimes = shape{"equal times", func(random *rand.Rand) func() ID {
		return func() ID { return idAt(random, epoch) }
	}}

	// neighbours differ only in their last 14 bits.
	neighbours = shape{"neighbours", func(random *rand.Rand) func() ID {
		base := idAt(random, epoch)
		return func() ID {
			binary.BigEndian.PutUint16(base[idSize-2:], uint16(random.IntN(1<<14)))
			return base
		}
	}}

	// combs are the lowest and highest IDs with up to two bits flipped: the
	// deepest tries, at both edges of the space.
	combs = shape{"combs", func(random *rand.Rand) func() ID {
		return func() ID {
			id := [2]ID{{}, lastID}[random.IntN(2)]
			for range random.IntN(3) {
				id[random.IntN(idSize)] ^= 1 << random.IntN(8)
			}
			return id
		}
	}}

	shapes = []shape{steady, bursts, equalTimes, neighbours, combs}
)

// draw returns up to count IDs, ascending.
func (s shape) draw(random *rand.Rand, count int) []ID {
	next := s.source(random)
	ids := make([]ID, count)
	for i := range ids {
		ids[i] = next()
	}
	slices.SortFunc(ids, ID.Compare)
	return slices.Compact(ids)
}

// set is the model that lists are held against.
type set map[ID]bool

func (s set) sorted() []ID { return slices.SortedFunc(maps.Keys(s), ID.Compare) }

// only returns those of the ascending ids that others lacks, from the cut on.
func only(ids, others []ID, cut uint64) []ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id ID) bool {
		_, found := slices.BinarySearchFunc(others, id, ID.Compare)
		return found || timeOf(id) < cut
	})
}

func sample(random *rand.Rand, ids []ID, share float64) []ID {
	return slices.DeleteFunc(slices.Clone(ids), func(ID) bool { return random.Float64() >= share })
}

// stored returns the records of ascending ids, made without Add.
func stored(t testing.TB, ids []ID) Memory {
	t.Helper()
	nodes := Memory{}
	check.OK(t, (&List{nodes: nodes, root: build(ids)}).Flush())
	return nodes
}

// change adds and removes IDs in one transaction.
func change(t testing.TB, nodes Nodes, add, remove []ID) {
	t.Helper()
	l := Open(nodes)
	for _, id := range add {
		_, err := l.Add(id)
		check.OK(t, err)
	}
	for _, id := range remove {
		_, err := l.Remove(id)
		check.OK(t, err)
	}
	check.OK(t, l.Flush())
}

func idsOf(t testing.TB, l *List) []ID {
	t.Helper()
	var ids []ID
	for id, err := range l.All() {
		check.OK(t, err)
		ids = append(ids, id)
	}
	return ids
}

// meter counts the use of its Nodes.
type meter struct {
	Nodes
	reads, writes int
	bytesWritten  int
}

func (m *meter) Get(key []byte) []byte {
	m.reads++
	return m.Nodes.Get(key)
}

func (m *meter) Put(key, value []byte) {
	m.writes++
	m.bytesWritten += len(key) + len(value)
	m.Nodes.Put(key, value)
}

func (m *meter) Delete(key []byte) {
	m.writes++
	m.Nodes.Delete(key)
}

func viewOf(nodes Nodes) View {
	return func(f func(*List) error) error { return f(Open(nodes)) }
}

func askOf(nodes Nodes) Ask {
	return func(_ context.Context, message []byte) ([]byte, error) { return Open(nodes).Answer(message) }
}

// cost is what one reconciliation took, both sides together.
type cost struct{ trips, bytes, reads int }

func measure(t testing.TB, local, remote Nodes, cut uint64) (Difference, cost) {
	t.Helper()
	var c cost
	here, there := &meter{Nodes: local}, &meter{Nodes: remote}
	found, err := Reconcile(t.Context(), viewOf(here), func(ctx context.Context, message []byte) ([]byte, error) {
		reply, err := askOf(there)(ctx, message)
		c.trips++
		c.bytes += len(message) + len(reply)
		return reply, err
	}, cut)
	check.OK(t, err)
	c.reads = here.reads + there.reads
	return found, c
}

func wantDifference(t testing.TB, found Difference, need, have []ID) {
	t.Helper()
	if found.Partial || !slices.Equal(found.Need, need) || !slices.Equal(found.Have, have) {
		t.Fatalf("wrong difference: need %d IDs (want %d), have %d (want %d), partial %v",
			len(found.Need), len(need), len(found.Have), len(have), found.Partial)
	}
}

// eachShape runs a test for every shape and seed, and names it after both.
func eachShape(t *testing.T, seeds uint64, test func(*testing.T, shape, *rand.Rand)) {
	for _, s := range shapes {
		for seed := range seeds {
			t.Run(fmt.Sprintf("%s/seed %d", s.name, seed), func(t *testing.T) { test(t, s, seeded(seed)) })
		}
	}
}
