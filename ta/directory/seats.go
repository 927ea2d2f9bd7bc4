package directory

import (
	"context"
	"slices"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire"
)

const (
	// Grace is how long a member must be silent before a node takes its seats without that
	// one. It is no shorter than [CopyLease], so that member's copies have ended.
	Grace = 10 * time.Second
	// LongGrace is how long a node waits at most, when so many are silent that they may
	// have the only replicas of a confirmed put.
	LongGrace = 5 * time.Minute
)

// progress is how far the node has caught up with one member.
type progress struct {
	// giving says that it has answered with the same view, and heard that the node has
	// all that it had of the node's arcs.
	giving, heard bool
	// stopped is when it last broke off giving.
	stopped time.Duration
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

// giving notes that a member has begun to give what it has.
func (n *Node) giving(v *view, member keys.Domain) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !v.progress[member].heard {
		v.progress[member] = progress{giving: true}
	}
}

// visited notes how a visit ended, and takes the seats that this allows.
func (n *Node) visited(v *view, member keys.Domain, whole bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch p := v.progress[member]; {
	case p.heard:
		return
	case whole:
		v.progress[member] = progress{heard: true}
	case p.giving:
		v.progress[member] = progress{stopped: n.tasks.Elapsed()}
	}
	n.takeSeats(v)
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
	now, all := n.tasks.Elapsed(), true
	for domain := range v.members {
		all = all && v.progress[domain].heard
	}
	if n.view != v || !all && now-v.since < Grace {
		return 0
	}
	for _, arc := range n.unseated(v) {
		spare, busy := n.config.Quorums.writes(len(v.members))-1, false
		for _, member := range v.ring.Near(arc) {
			if p := v.progress[member]; !p.heard {
				spare, busy = spare-1, busy || p.giving || now-p.stopped < Grace
			}
		}
		if spare >= 0 && !busy || now-v.since >= LongGrace {
			n.seats[arc] = v
			taken++
		}
	}
	return taken
}
