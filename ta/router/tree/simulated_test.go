package tree_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/router/tree"
	"example.org/ums/ta/wire"
)

func numbered(i int) keys.Domain { return keys.Domain(fmt.Sprintf("n%d.example", i)) }

// pass lets simulated time go by.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// watch lets time go by, fails at any loop, and returns how many roots there are then.
func (n *network) watch(d time.Duration) (roots int) {
	const step = 10 * time.Millisecond
	for range d / step {
		pass(step)
		parents := map[keys.Domain]keys.Domain{}
		n.with(func() {
			for domain, node := range n.nodes {
				parents[domain] = node.Position().Parent
			}
		})
		roots = 0
		for domain, parent := range parents {
			if parent == "" {
				roots++
			}
			for steps := 0; domain != ""; steps, domain = steps+1, parents[domain] {
				if steps > len(parents) {
					n.t.Fatalf("a loop: %v", parents)
				}
			}
		}
	}
	return roots
}

func TestARingThatJoinsAtOnceBecomesALine(t *testing.T) {
	for size := 2; size <= 6; size++ {
		synctest.Test(t, func(t *testing.T) {
			n := newNetwork(t, uint64(size))
			for i := range size {
				n.start(numbered(i), numbered((i+1)%size))
			}
			check.Equal(t, "the roots", n.watch(30*time.Second), 1)
		})
	}
}

func TestChurnClosesNoLoopAndHeals(t *testing.T) {
	const size = 7
	for seed := range uint64(4) {
		synctest.Test(t, func(t *testing.T) {
			t.Logf("seed %d", seed)
			n, random := newNetwork(t, seed), rand.New(rand.NewPCG(seed, 1))
			var nodes [size]*node
			start := func(i int) {
				var parents []keys.Domain
				for _, j := range random.Perm(size) {
					if j != i {
						parents = append(parents, numbered(j))
					}
				}
				nodes[i] = n.start(numbered(i), parents...)
			}
			for i := range size {
				start(i)
			}
			for range 10 {
				i := random.IntN(size)
				nodes[i].stop()
				n.watch(time.Duration(random.IntN(4000)) * time.Millisecond)
				start(i)
			}
			pass(time.Minute)
			check.Equal(t, "the roots", n.watch(time.Second), 1)
		})
	}
}

func TestDepthIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 1)
		var last *node
		for i := 1; i <= wire.MaxDepth; i++ {
			last = n.start(numbered(i), numbered(i-1))
		}
		pass(30 * time.Second)
		check.Equal(t, "the deepest one's parent", last.Position().Parent, numbered(wire.MaxDepth-1))
		n.start(numbered(0))
		pass(30 * time.Second)
		check.Equal(t, "its parent under a further root", last.Position().Parent, "")
		check.Equal(t, "it says why", strings.Contains(last.Position().Passed[0].Reason, "16 servers deep"), true)
	})
}

func TestFramesArriveOnceAndInOrderDespiteLostReplies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 1)
		a, b := n.start("a.example"), n.start("b.example", "a.example")
		pass(time.Second)
		n.with(func() { n.lossy = true })
		var want []string
		for i := range 3000 {
			want = append(want, strconv.Itoa(i))
			a.Send(b.domain, []byte(want[i]))
			b.Send(a.domain, []byte(want[i]))
			time.Sleep(time.Millisecond)
		}
		pass(time.Minute)
		for _, end := range []*node{a, b} {
			frames, downs := end.record()
			check.Equal(t, "the frames are those sent", slices.Equal(frames, want), true)
			check.Equal(t, "downs", downs, 0)
		}
	})
}

func TestARestartIsADownAndAnUp(t *testing.T) {
	for _, restarted := range []int{0, 1} {
		synctest.Test(t, func(t *testing.T) {
			n, parents := newNetwork(t, 1), [][]keys.Domain{nil, {numbered(0)}}
			pair := []*node{n.start(numbered(0)), n.start(numbered(1), parents[1]...)}
			pass(time.Second)
			pair[restarted].stop()
			fresh, other := n.start(numbered(restarted), parents[restarted]...), pair[1-restarted]
			pass(5 * time.Second)
			fresh.Send(other.domain, []byte("again"))
			pass(time.Second)
			frames, downs := other.record()
			check.Same(t, "the frames", frames, []string{"again"})
			check.Equal(t, "downs", downs, 1)
		})
	}
}

func TestASlowNeighbourPacesSendersAndThenLosesItsLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 1)
		a, b := n.start("a.example"), n.start("b.example", "a.example")
		stalled, frame := make(chan struct{}), make([]byte, tree.MaxFrame)
		n.with(func() { b.stalled = stalled })
		pass(time.Second)
		sent, began := 0, time.Now()
		for ; sent < 200 && a.Send(b.domain, frame); sent++ {
			if sent < 12 {
				a.Pace(t.Context())
			}
		}
		check.Equal(t, "the sender was slowed", time.Since(began) > time.Second, true)
		check.Equal(t, "the backlog is bounded", 128 <= sent && sent < 140, true)
		close(stalled)
		pass(10 * time.Second)
		_, downs := a.record()
		check.Equal(t, "downs", downs, 1)
		check.Same(t, "its children afterwards", a.Position().Children, []keys.Domain{b.domain})
	})
}

func TestAStuckNeighbourSoonStopsHoldingUpTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 1)
		a, b := n.start("a.example"), n.start("b.example", "a.example")
		stalled := make(chan struct{})
		defer close(stalled)
		n.with(func() { b.stalled = stalled })
		pass(time.Second)
		for range 10 {
			a.Send(b.domain, make([]byte, tree.MaxFrame))
		}
		began := time.Now()
		for range 100 {
			a.Pace(t.Context())
		}
		check.Equal(t, "the time lost to it", time.Since(began).Round(5*time.Second), 10*time.Second)
	})
}

func TestALinkCannotStartAfreshWithoutEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 1)
		a, b := n.start("a.example"), n.start("b.example", "a.example")
		for range 3000 {
			b.Shunned(a.domain)
			pass(10 * time.Millisecond)
		}
		_, downs := a.record()
		check.Equal(t, "links in half a minute are between 20 and 50", 20 <= downs && downs <= 50, true)
		pass(10 * time.Second)
		check.Equal(t, "the parent afterwards", b.Position().Parent, a.domain)
	})
}

func TestASilentParentIsLeftAndReturnedTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 1)
		a, b := n.start("a.example"), n.start("b.example", "a.example")
		c := n.start("c.example", b.domain, a.domain)
		pass(time.Second)
		n.with(func() { n.silent = b.domain })
		n.watch(30 * time.Second)
		check.Same(t, "the root's children", a.Position().Children, []keys.Domain{c.domain})
		n.with(func() { n.silent = "" })
		check.Equal(t, "the roots", n.watch(30*time.Second), 1)
		check.Equal(t, "the parent afterwards", c.Position().Parent, b.domain)
	})
}
