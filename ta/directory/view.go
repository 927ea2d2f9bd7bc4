package directory

import (
	"context"
	"maps"
	"slices"
	"time"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/directory/ring"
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
		since: n.tasks.Elapsed(), progress: map[keys.Domain]progress{n.self(): {heard: true}},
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
	outnumbered := map[*view]bool{}
	for arc, base := range n.seats {
		if base == nil {
			continue
		}
		if _, known := outnumbered[base]; !known {
			outnumbered[base] = v.outnumbers(base)
		}
		// A read quorum must not consist of those who could all have missed a put.
		was, is := base.ring.Owners(ring.Arc(arc)), v.ring.Owners(ring.Arc(arc))
		old := len(slices.DeleteFunc(slices.Clone(is), func(owner keys.Domain) bool { return !slices.Contains(was, owner) }))
		if outnumbered[base] || !slices.Contains(is, n.self()) || len(is) < len(was) || len(is)-old >= n.config.Quorums.reads(len(is)) {
			n.seats[arc] = nil
		}
	}
	n.takeSeats(v)
}

// outnumbers reports whether half the members or more are new since an earlier view.
// The node has then joined their directory, and knows nothing of what they confirmed.
func (v *view) outnumbers(earlier *view) bool {
	old := 0
	for domain := range v.members {
		if _, ok := earlier.members[domain]; ok {
			old++
		}
	}
	return 2*old <= len(v.members)
}

func (n *Node) currentView() *view {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.view
}
