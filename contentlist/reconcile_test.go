package contentlist

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/ums/internal/check"
)

// someCut returns no cut, or the time of one of the ids, or just after it.
func someCut(random *rand.Rand, ids []ID) uint64 {
	if random.IntN(2) == 0 {
		return 0
	}
	return timeOf(ids[random.IntN(len(ids))]) + random.Uint64N(2)
}

func TestReconcileFindsTheDifference(t *testing.T) {
	shares := [][2]float64{{1, 1}, {0, 0}, {0, 1}, {1, 0}, {0.99, 0.99}, {0.5, 0.5}, {0.05, 0.9}, {0.9, 0.05}}
	eachShape(t, 2, func(t *testing.T, s shape, random *rand.Rand) {
		for _, share := range shares {
			pool := s.draw(random, 1+random.IntN(800))
			mine, theirs := sample(random, pool, share[0]), sample(random, pool, share[1])
			cut := someCut(random, pool)
			found, _ := measure(t, stored(t, mine), stored(t, theirs), cut)
			wantDifference(t, found, only(theirs, mine, cut), only(mine, theirs, cut))
		}
	})
}

func TestDifferenceLargerThanAMessage(t *testing.T) {
	for _, s := range []shape{bursts, neighbours} {
		random := seeded(1)
		pool := s.draw(random, 16_000)
		theirs := sample(random, pool, 0.7)
		for _, mine := range [][]ID{nil, sample(random, pool, 0.7)} {
			found, _ := measure(t, stored(t, mine), stored(t, theirs), 0)
			wantDifference(t, found, only(theirs, mine, 0), only(mine, theirs, 0))
		}
	}
}

func TestCostFollowsTheDifference(t *testing.T) {
	for _, s := range shapes {
		ids := s.draw(seeded(1), 10_000)
		all, lacking := stored(t, ids), stored(t, ids)
		if _, c := measure(t, all, lacking, 0); c.trips != 1 || c.reads > 3 {
			t.Errorf("%s: equal lists cost %+v", s.name, c)
		}
		lost := ids[len(ids)/3:][:1]
		change(t, lacking, nil, lost)
		found, c := measure(t, lacking, all, 0)
		wantDifference(t, found, lost, nil)
		if c.trips > 3 || c.bytes > 3500 {
			t.Errorf("%s: one ID costs %+v", s.name, c)
		}
	}
}

func TestViewsAreShortAndNeverHeldWhileAsking(t *testing.T) {
	ids := steady.draw(seeded(1), 2*idsPerView)
	local := &meter{Nodes: stored(t, ids)}
	theirs := []ID{ids[0], ids[idsPerView].previous(), ids[idsPerView], ids[len(ids)-1].next()}
	remote := stored(t, theirs)

	viewing, mostReads := false, 0
	found, err := Reconcile(t.Context(), func(f func(*List) error) error {
		viewing, local.reads = true, 0
		defer func() { viewing, mostReads = false, max(mostReads, local.reads) }()
		return f(Open(local))
	}, func(ctx context.Context, message []byte) ([]byte, error) {
		if viewing {
			t.Error("asked within a view")
		}
		return askOf(remote)(ctx, message)
	}, 0)
	check.OK(t, err)
	wantDifference(t, found, only(theirs, ids, 0), only(ids, theirs, 0))
	if records := len(local.Nodes.(Memory)); mostReads > records*2/3 {
		t.Errorf("one view read %d of %d records", mostReads, records)
	}
}

func TestListsMayChangeBetweenRounds(t *testing.T) {
	eachShape(t, 2, func(t *testing.T, s shape, random *rand.Rand) {
		pool := s.draw(random, 1500)
		restless := sample(random, pool, 0.05)
		mine, theirs := sample(random, pool, 0.95), sample(random, pool, 0.95)
		local, remote := stored(t, mine), stored(t, theirs)
		found, err := Reconcile(t.Context(), viewOf(local), func(ctx context.Context, message []byte) ([]byte, error) {
			for _, nodes := range []Memory{local, remote} {
				change(t, nodes, sample(random, restless, 0.5), sample(random, restless, 0.5))
			}
			return askOf(remote)(ctx, message)
		}, 0)
		check.OK(t, err)
		calm := func(ids []ID) []ID { return only(ids, restless, 0) }
		found.Need, found.Have = calm(found.Need), calm(found.Have)
		wantDifference(t, found, calm(only(theirs, mine, 0)), calm(only(mine, theirs, 0)))
	})
}

var errDropped = errors.New("dropped")

// lossy drops messages, repeats them, and delivers old replies again.
func lossy(random *rand.Rand, ask Ask) Ask {
	var old []byte
	return func(ctx context.Context, message []byte) ([]byte, error) {
		reply, err := ask(ctx, message)
		switch fate := random.IntN(10); {
		case fate == 0:
			return nil, errDropped
		case fate == 1:
			return ask(ctx, message)
		case fate == 2 && old != nil:
			return old, nil
		}
		old = reply
		return reply, err
	}
}

func TestReplicasConvergeOverALossyNetwork(t *testing.T) {
	eachShape(t, 2, func(t *testing.T, s shape, random *rand.Rand) {
		pool := s.draw(random, 600)
		cut := someCut(random, pool)
		var replicas []Memory
		var links []Ask
		var began [][]ID
		union := set{}
		for _, share := range []float64{0, 0.4, 0.9} {
			ids := sample(random, pool, share)
			nodes := stored(t, ids)
			replicas, links, began = append(replicas, nodes), append(links, lossy(random, askOf(nodes))), append(began, ids)
			for _, id := range only(ids, nil, cut) {
				union[id] = true
			}
		}
		for range 40 {
			pair := random.Perm(len(replicas))
			r := newInitiator(viewOf(replicas[pair[0]]), links[pair[1]], cut)
			r.limit = 150 // so that partial results play a part
			found, err := r.run(t.Context())
			if errors.Is(err, errDropped) || errors.Is(err, ErrMalformed) {
				continue
			}
			check.OK(t, err)
			change(t, replicas[pair[0]], found.Need, nil)
			change(t, replicas[pair[1]], found.Have, nil)
		}
		for i, nodes := range replicas {
			want := slices.Concat(only(began[i], union.sorted(), 0), union.sorted())
			if !slices.Equal(idsOf(t, Open(nodes)), want) {
				t.Errorf("replica %d is not its old IDs and everyone's from the cut on", i)
			}
		}
	})
}

func TestPartialOnlyBeyondTheLimit(t *testing.T) {
	ids := steady.draw(seeded(1), 100)
	for limit, partial := range map[int]bool{99: true, 100: false} {
		r := newInitiator(viewOf(stored(t, ids[:50])), askOf(stored(t, ids[50:])), 0)
		r.limit = limit
		found, err := r.run(t.Context())
		if err != nil || found.size() != limit || found.Partial != partial {
			t.Errorf("limit %d: %d IDs, partial %v, %v", limit, found.size(), found.Partial, err)
		}
	}
}

func TestReconcileStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	remote := stored(t, steady.draw(seeded(1), 100))
	_, err := Reconcile(ctx, viewOf(Memory{}), func(ctx context.Context, message []byte) ([]byte, error) {
		cancel()
		return askOf(remote)(ctx, message)
	}, 0)
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}
