package redir_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/directory/redir"
)

// life is for how many rounds an entry stands, that of its put included.
const life = 2

type entry struct {
	redir.Provider
	put int
}

// world is a table whose entries lapse, and its providers, who each join once a round.
type world struct {
	t      *testing.T
	ctx    context.Context
	random *rand.Rand
	nodes  map[redir.Node][]entry
	live   []*redir.Joiner
	round  int
	gets   int
	// largest is the most providers that a get has returned.
	largest int
}

func newWorld(t *testing.T, seed uint64) *world {
	return &world{t: t, ctx: t.Context(), random: rand.New(rand.NewPCG(seed, 7374)), nodes: map[redir.Node][]entry{}}
}

func (w *world) Get(_ context.Context, node redir.Node) ([]redir.Provider, error) {
	found := make([]redir.Provider, 0, len(w.nodes[node]))
	for _, e := range w.nodes[node] {
		found = append(found, e.Provider)
	}
	w.gets, w.largest = w.gets+1, max(w.largest, len(found))
	return found, nil
}

func (w *world) Put(_ context.Context, node redir.Node, p redir.Provider) error {
	entries := w.nodes[node]
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.ID == p.ID }); i >= 0 {
		entries[i].put = w.round
	} else {
		w.nodes[node] = append(entries, entry{p, w.round})
	}
	return nil
}

func (w *world) join(id redir.ID) {
	j := &redir.Joiner{Self: redir.Provider{ID: id}}
	w.live = append(w.live, j)
	w.rejoin(j)
}

func (w *world) rejoin(j *redir.Joiner) {
	if err := j.Join(w.ctx, w); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) add(count int) {
	for range count {
		w.join(redir.ID(w.random.Uint64()))
	}
}

// pass lets some rounds go by, in each of which the providers join in a new order.
func (w *world) pass(rounds int) {
	for range rounds {
		w.random.Shuffle(len(w.live), func(i, j int) { w.live[i], w.live[j] = w.live[j], w.live[i] })
		w.round++
		for _, j := range w.live {
			w.rejoin(j)
		}
		for node, entries := range w.nodes {
			w.nodes[node] = slices.DeleteFunc(entries, func(e entry) bool { return e.put+life <= w.round })
		}
	}
}

type measure struct {
	// right is the share of look-ups that gave the true successor.
	right, meanGets   float64
	mostGets, largest int
}

func (w *world) measure(keys []redir.ID) (m measure) {
	var truth []redir.ID
	for _, j := range w.live {
		truth = append(truth, j.Self.ID)
	}
	slices.Sort(truth)
	var seeker redir.Seeker
	w.largest = 0
	for _, key := range keys {
		w.gets = 0
		got, found, err := seeker.Lookup(w.ctx, w, key)
		if err != nil {
			w.t.Fatal(err)
		}
		if at, _ := slices.BinarySearch(truth, key); found && got.ID == truth[at%len(truth)] {
			m.right++
		}
		m.meanGets, m.mostGets = m.meanGets+float64(w.gets), max(m.mostGets, w.gets)
	}
	m.right, m.meanGets, m.largest = m.right/float64(len(keys)), m.meanGets/float64(len(keys)), w.largest
	return m
}

func (w *world) sample() measure {
	keys := make([]redir.ID, 5000)
	for i := range keys {
		keys[i] = redir.ID(w.random.Uint64())
	}
	return w.measure(keys)
}

// With -v this prints the table of docs/services.md.
func TestALookupFindsTheSuccessorInAFewGetsAtAnySize(t *testing.T) {
	for _, size := range []int{10, 100, 1000, 10_000} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			w := newWorld(t, uint64(size))
			w.add(size)
			w.pass(life + 1)
			settled := w.sample()

			// A tenth stop without a word, and as many come.
			w.live = w.live[size/10:]
			w.add(size / 10)
			churned := w.sample()
			w.pass(life)
			lapsed := w.sample()
			w.gets = 0
			w.pass(1)
			perJoin := float64(w.gets) / float64(size)
			mended := w.sample()

			t.Logf("| %d | %.2f | %d | %d | %.1f | %.1f%% | %.1f%% | %.1f%% |", size, mended.meanGets, mended.mostGets, mended.largest, perJoin,
				100*churned.right, 100*lapsed.right, 100*mended.right)
			check.Equal(t, "the share that is right before the churn", settled.right, 1)
			check.Equal(t, "the share that is right after it", mended.right, 1)
			for _, m := range []measure{settled, churned, lapsed, mended} {
				if m.meanGets > 1.6 || m.mostGets > 5 || m.largest > 4*redir.Branching {
					t.Errorf("it costs too much: %+v", m)
				}
			}
		})
	}
}

func TestTheSuccessorIsTrueForAnySeed(t *testing.T) {
	for seed := range uint64(40) {
		w := newWorld(t, seed)
		w.add(1 + w.random.IntN(300))
		w.pass(life)
		w.live = w.live[w.random.IntN(len(w.live)):]
		w.add(w.random.IntN(50))
		w.pass(life + 2)
		keys := []redir.ID{0, math.MaxUint64}
		for _, j := range w.live {
			keys = append(keys, j.Self.ID-1, j.Self.ID, j.Self.ID+1)
		}
		check.Equal(t, fmt.Sprint("the share that is right with seed ", seed), w.measure(keys).right, 1)
	}
}

func TestAFewProvidersAreFoundAsSoonAsTheyJoin(t *testing.T) {
	w := newWorld(t, 1)
	_, found, err := new(redir.Seeker).Lookup(t.Context(), w, 5)
	check.OK(t, err)
	check.Equal(t, "one is found among none", found, false)
	for range 10 {
		w.add(1)
		check.Equal(t, "the share that is right", w.sample().right, 1)
	}
}

func TestProvidersSideBySideEndEveryWalk(t *testing.T) {
	w := newWorld(t, 1)
	for id := range redir.ID(5) {
		w.join(1000 + 2*id)
	}
	w.pass(life + 1)
	if m := w.measure([]redir.ID{0, 1003, 1009}); m.mostGets > 13 || m.right < 0.6 {
		t.Errorf("the look-ups gave %+v", m)
	}
}

func TestAProviderOutOfPlaceIsIgnored(t *testing.T) {
	w := newWorld(t, 1)
	w.add(100)
	w.pass(life)
	last := slices.MaxFunc(w.live, func(a, b *redir.Joiner) int { return cmp.Compare(a.Self.ID, b.Self.ID) })
	for node := range w.nodes {
		check.OK(t, w.Put(t.Context(), node, last.Self))
	}
	check.Equal(t, "the share that is right", w.sample().right, 1)
}

type broken struct{ redir.Table }

var errBroken = errors.New("broken")

func (broken) Get(context.Context, redir.Node) ([]redir.Provider, error) { return nil, errBroken }

func TestAFailedGetIsNotAnEmptyNode(t *testing.T) {
	_, _, err := new(redir.Seeker).Lookup(t.Context(), broken{}, 1)
	check.Is(t, "a look-up", err, errBroken)
	check.Is(t, "a join", new(redir.Joiner).Join(t.Context(), broken{}), errBroken)
}

// deferred keeps the puts of one join back.
type deferred struct {
	*world
	next map[redir.Node][]entry
}

func (d deferred) Put(_ context.Context, node redir.Node, p redir.Provider) error {
	d.next[node] = append(d.next[node], entry{p, d.round})
	return nil
}

// passTogether is pass as in the directory at its worst: nobody sees a put until all have
// walked, and each then removes at once what it no longer needs.
func (w *world) passTogether(rounds int) {
	for range rounds {
		d := deferred{w, map[redir.Node][]entry{}}
		for _, j := range w.live {
			check.OK(w.t, j.Join(w.ctx, d))
		}
		w.nodes = d.next
	}
}

func TestTheSuccessorStaysTrueWhenAllJoinAtOnce(t *testing.T) {
	for seed := range uint64(3) {
		w := newWorld(t, seed)
		for range 2 {
			w.live = w.live[len(w.live)/10:]
			for len(w.live) < 1000 {
				w.live = append(w.live, &redir.Joiner{Self: redir.Provider{ID: redir.ID(w.random.Uint64())}})
			}
			keys := []redir.ID{0, math.MaxUint64}
			for _, j := range w.live {
				keys = append(keys, j.Self.ID-1, j.Self.ID, j.Self.ID+1)
			}
			w.passTogether(5)
			for range 3 {
				w.passTogether(1)
				check.Equal(t, fmt.Sprint("the share that is right with seed ", seed), w.measure(keys).right, 1)
			}
		}
	}
}
