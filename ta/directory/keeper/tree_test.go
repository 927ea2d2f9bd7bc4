package keeper_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/ua/uatest"
)

// world is a tree whose servers all have each other's links, so that none needs another
// to reach the rest, and what its directory should hold.
type world struct {
	tatest.Tree
	t     *testing.T
	want  map[string]string
	alive []wire.RecordOrder
	keys  []string
	turn  int
}

func newWorld(t *testing.T, size int, options ...func(*ta.Config)) *world {
	t.Parallel()
	domains := []keys.Domain{"a.example", "b.example", "c.example", "d.example", "e.example"}
	w := &world{Tree: tatest.Grow(t, domains[:size], options...), t: t, want: map[string]string{}}
	for i, s := range w.Tree {
		s.AddUser("alice")
		for j, other := range w.Tree[:i] {
			if j != (i-1)/2 {
				tatest.Connect(s, other)
			}
		}
	}
	w.settle(size)
	return w
}

func (w *world) running() (sites []site) {
	for _, s := range w.Tree {
		if s.Agent() != nil {
			sites = append(sites, site{s, w.t})
		}
	}
	return sites
}

// next returns each of the running servers in turn.
func (w *world) next() site {
	w.turn++
	sites := w.running()
	return sites[w.turn%len(sites)]
}

// settle returns once all that are running have taken over what falls to them among so many members.
func (w *world) settle(members int) {
	w.t.Helper()
	check.Eventually(w.t, "the hand-over is done", func() bool {
		return !slices.ContainsFunc(w.running(), func(s site) bool {
			status := s.status()
			return status.Members != members || status.Behind > 0
		})
	})
}

// work puts some values and removes some earlier ones, each through another server.
func (w *world) work() {
	w.t.Helper()
	for _, old := range w.alive[:min(2, len(w.alive))] {
		s := w.next()
		s.put(s.removal(old))
		w.want[string(old.Record.Value)], w.alive = "", w.alive[1:]
	}
	for range 4 {
		s, key := w.next(), fmt.Sprint("key-", len(w.keys))
		w.alive, w.keys, w.want[key] = append(w.alive, s.put(s.order(key, key, day))), append(w.keys, key), key
	}
}

// verify gets every key, through any but a newcomer, which as a root may still be a directory of one.
func (w *world) verify(newcomers ...*tatest.Server) {
	w.t.Helper()
	for _, key := range w.keys {
		s := w.next()
		for slices.Contains(newcomers, s.Server) {
			s = w.next()
		}
		s.has(key, w.want[key])
	}
}

func TestNothingIsLostOrReturnsWhileAnyOneOfFiveIsDown(t *testing.T) {
	w := newWorld(t, 5)
	w.work()
	for _, down := range w.Tree {
		down.Stop()
		w.verify()
		w.work()
		down.Restart()
		w.verify()
		w.settle(5)
	}
	s := w.next()
	s.put(s.order("brief", "soon gone", 10*time.Minute))
	w.next().has("brief", "soon gone")
	w.Advance(10 * time.Minute)
	for _, s := range w.running() {
		s.has("brief", "")
	}
	w.verify()
}

func TestNothingIsLostOrReturnsWhenEachOfFiveIsReplaced(t *testing.T) {
	w := newWorld(t, 5)
	for _, old := range w.Tree {
		w.work()
		w.Replace(old)
		w.verify(old)
		w.Await()
		w.settle(5)
	}
	// No disk is left that any of the first values was put on.
	w.verify()
}

func TestAMemberThatLeavesAndComesBackFromACopyRevivesNothing(t *testing.T) {
	w := newWorld(t, 5)
	w.work()
	w.work()
	gone := w.Tree[4]
	restore := uatest.BackUp(t, gone)
	w.Await()
	gone.Stop()
	w.Outlast(gone)
	w.settle(4)
	w.work()
	w.work()

	// The four have three replicas of everything between them, and can spare another.
	w.Tree[3].Stop()
	w.verify()
	w.Tree[3].Restart()
	restore()
	w.Await()
	w.verify()
	w.settle(5)
	w.Tree[2].Stop()
	w.verify()
}

func TestARemovalElsewhereStopsAKeeperThatWasDown(t *testing.T) {
	w := newWorld(t, 3)
	keeper, other := site{w.Tree[2], t}, site{w.Tree[0], t}
	doomed := keeper.order("k", "doomed", 10*time.Minute)
	doomed.Shared = true
	keeper.keep(doomed)
	keeper.keep(keeper.order("k", "lasting", 10*time.Minute))
	keeper.Stop()
	other.put(other.removal(doomed))
	w.Advance(11 * time.Minute)
	other.has("k", "")
	keeper.Restart()
	other.comesToHave("k", "lasting")
	check.Eventually(t, "the order is dropped", func() bool { return len(keeper.kept()) == 1 })
	other.has("k", "lasting")
}

func TestAFloodingServerDoesNotStarveAModestOne(t *testing.T) {
	// The first has room for all that its users put, and so does not hold them back.
	w := newWorld(t, 3, func(c *ta.Config) {
		if c.Reconcile = time.Hour; c.Domain != "a.example" {
			small(c)
		}
	})
	outlastFlood(site{w.Tree[0], t}, site{w.Tree[1], t}, w.Advance)
}

func TestALoneServerHandsOverWhenItJoins(t *testing.T) {
	w := newWorld(t, 3)
	lone := site{tatest.Start(t, "e.example"), t}
	for i := range 8 {
		key := fmt.Sprint("early-", i)
		lone.put(lone.order(key, key, record.MaxTTL))
		w.keys, w.want[key] = append(w.keys, key), key
	}
	tatest.Under("a.example")(&lone.Config)
	lone.Restart()
	tatest.Connect(lone.Server, w.Tree[0])
	w.Tree = append(w.Tree, lone.Server)
	w.settle(4)
	lone.Stop()
	w.verify()
}

func TestAPartOfATreeConfirmsNothingUntilItHasJoinedTheRest(t *testing.T) {
	t.Parallel()
	root := site{tatest.Start(t, "a.example"), t}
	middle := site{tatest.Start(t, "b.example", tatest.Under("a.example")), t}
	child, _ := middle.StartChild("c.example")
	leaf := site{child, t}
	tatest.Tree{middle.Server, child}.Await()
	root.put(root.order("k", "early", day))
	for _, s := range []site{middle, leaf} {
		check.Equal(t, "members of its directory", s.status().Members, 0)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		check.Is(t, "a get", check.Err(s.keeper().Get(ctx, record.Query{Key: space.Key("k"), Form: record.Signed})), wire.Unavailable)
		cancel()
	}

	// The three have only the tree's links, and nothing waits for it to form.
	tatest.Connect(root.Server, middle.Server)
	leaf.put(leaf.order("k", "late", day))
	leaf.has("k", "early late")
	root.has("k", "early late")
}

func TestARootThatWasLongStoppedShowsNothingThatWasRemovedMeanwhile(t *testing.T) {
	t.Parallel()
	w := &world{Tree: tatest.Grow(t, []keys.Domain{"a.example", "b.example"}), t: t}
	root, child := site{w.Tree[0], t}, site{w.Tree[1], t}
	doomed := root.put(root.order("k", "doomed", day))
	root.Stop()
	w.Outlast(root.Server)
	child.put(child.removal(doomed))
	root.Restart()
	root.has("k", "")
}
