package directory

import (
	"context"
	"maps"
	"slices"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire"
)

const (
	// Grace is how long a node waits for a silent member before it takes its seats without
	// that one. It is no shorter than [CopyLease], so that member's copies have ended.
	Grace = 10 * time.Second
	// LongGrace is how long it waits when so many are silent that they may have the only
	// replicas of a confirmed put.
	LongGrace = 5 * time.Minute
)

// view is one list of members, and the node's progress under it.
type view struct {
	members map[keys.Domain]Member
	keepers map[keys.Public]bool
	ring    *ring.Ring
	owned   []ring.Arc
	hash    keys.Hash
	since   time.Duration

	// Node.mu guards these.
	progress map[keys.Domain]progress
	handed   [ring.Arcs][]keys.Domain // the owners that have all that is here of an arc
}

// progress is how far the node has caught up with one member.
type progress uint8

const (
	silent progress = iota // it has not answered with the same view, or has failed since
	giving
	heard // the node has all that it had of the node's arcs
)

// SetMembers tells the node who the members are, itself among them or not. Call it at
// the start, also for a lone agent, and after each change.
func (n *Node) SetMembers(members []Member) {
	byDomain := map[keys.Domain]Member{}
	for _, member := range members {
		byDomain[member.Domain] = member
	}
	byDomain[n.self()] = n.config.Self

	n.changing.Lock()
	defer n.changing.Unlock()
	if old := n.currentView(); old != nil && maps.Equal(old.members, byDomain) {
		return
	}
	domains := slices.Sorted(maps.Keys(byDomain))
	v := &view{
		members: byDomain, keepers: map[keys.Public]bool{}, ring: ring.New(domains, n.config.Quorums.N),
		hash:  keys.Sum("directory view", []byte{byte(n.config.Quorums.N)}, codec.Encode(domains)),
		since: n.tasks.Elapsed(), progress: map[keys.Domain]progress{n.self(): heard},
	}
	for _, member := range byDomain {
		v.keepers[member.Key] = true
	}
	for arc := range ring.Arcs {
		if v.ring.Owns(n.self(), ring.Arc(arc)) {
			v.owned = append(v.owned, ring.Arc(arc))
		}
	}
	n.enter(v)
	n.copies.dropAll()

	n.tasks.Fork(len(domains), func(ctx context.Context, i int) {
		if domains[i] == n.self() {
			n.outwait(ctx, v)
		} else {
			n.attend(ctx, v, byDomain[domains[i]])
		}
	})
}

// enter makes a view the present one, and gives up the seats that do not carry over.
func (n *Node) enter(v *view) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.view = v
	newcomers := map[*view]int{}
	for arc, base := range n.seats {
		if base == nil {
			continue
		}
		if _, counted := newcomers[base]; !counted {
			newcomers[base] = absent(slices.Collect(maps.Keys(v.members)), slices.Collect(maps.Keys(base.members)))
		}
		// Several at once may be another directory, with confirmed puts of its own. And a
		// read quorum must not consist of those who could all have missed a put.
		was, is := base.ring.Owners(ring.Arc(arc)), v.ring.Owners(ring.Arc(arc))
		if newcomers[base] > 1 || !slices.Contains(is, n.self()) || len(is) < len(was) || absent(is, was) >= n.config.Quorums.reads(len(is)) {
			n.seats[arc] = nil
		}
	}
	n.takeSeats(v)
}

// absent counts those of some domains that are not among others.
func absent(some, others []keys.Domain) int {
	among := make(map[keys.Domain]bool, len(others))
	for _, domain := range others {
		among[domain] = true
	}
	count := 0
	for _, domain := range some {
		if !among[domain] {
			count++
		}
	}
	return count
}

func (n *Node) currentView() *view {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.view
}

// vote returns the node's vote on an arc, if it has a seat there, and the present view.
func (n *Node) vote(arc ring.Arc) (wire.Vote, *view) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.seats[arc] == nil {
		return nil, n.view
	}
	return n.view.ring.Owners(arc), n.view
}

// unseated returns the arcs that the node has yet to catch up with. The caller holds mu.
func (n *Node) unseated(v *view) []ring.Arc {
	return slices.DeleteFunc(slices.Clone(v.owned), func(arc ring.Arc) bool { return n.seats[arc] == v })
}

// note records the progress with a member, unless it has been heard already.
func (n *Node) note(v *view, member keys.Domain, p progress) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if v.progress[member] != heard {
		v.progress[member] = p
		n.takeSeats(v)
	}
}

// outwait takes the seats that have waited long enough for silent members.
func (n *Node) outwait(ctx context.Context, v *view) {
	for _, wait := range []time.Duration{Grace, LongGrace} {
		if !n.tasks.Sleep(ctx, v.since+wait-n.tasks.Elapsed()) {
			return
		}
		n.mu.Lock()
		taken := n.takeSeats(v)
		done := n.view != v || len(n.unseated(v)) == 0
		n.mu.Unlock()
		if wait == LongGrace && taken > 0 {
			n.config.Log.Warn("the directory goes on without members that do not answer, or that list other members or another N", "arcs", taken)
		}
		if done {
			return
		}
	}
}

// takeSeats takes those that the progress allows, and counts them. The caller holds mu.
//
// A confirmed put is on W disks, so W-1 members may go unheard. All the others have then
// left every earlier view, and no quorum can form in one.
func (n *Node) takeSeats(v *view) (taken int) {
	waited, all := n.tasks.Elapsed()-v.since, true
	for domain := range v.members {
		all = all && v.progress[domain] == heard
	}
	if n.view != v || !all && waited < Grace {
		return 0
	}
	for _, arc := range n.unseated(v) {
		spare, busy := n.config.Quorums.writes(len(v.members))-1, false
		for _, member := range v.ring.Near(arc) {
			if v.progress[member] != heard {
				spare, busy = spare-1, busy || v.progress[member] == giving
			}
		}
		if spare >= 0 && !busy || waited >= LongGrace {
			n.seats[arc] = v
			taken++
		}
	}
	return taken
}
