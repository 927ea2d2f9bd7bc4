package directory

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.org/ums/ta/directory/ring"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
)

const (
	// CopyLease is how long a member may answer a query from a copy, and so the longest
	// that a put waits for a member that does not give its copy up.
	CopyLease = 10 * time.Second
	// maxGrants bounds one member's copies in one arc.
	maxGrants = 16
)

// grant is an owner's promise to confirm no put that a member's copy would hide.
type grant struct {
	holder Member
	query  record.Query
	until  time.Duration
}

// grants are the promises that the node has made.
type grants struct {
	mu    sync.Mutex
	byArc [ring.Arcs][]*grant
}

func (g *grants) add(holder Member, q record.Query, now time.Duration) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	list, held := &g.byArc[ring.ArcOf(q.Key)], 0
	*list = slices.DeleteFunc(*list, func(old *grant) bool { return old.until <= now || old.holder == holder && old.query == q })
	for _, other := range *list {
		if other.holder.Domain == holder.Domain {
			held++
		}
	}
	if held < maxGrants {
		*list = append(*list, &grant{holder, q, now + CopyLease})
	}
	return held < maxGrants
}

// open appends the grants in an arc that have not ended and whose queries match.
func (g *grants) open(found []*grant, arc ring.Arc, now time.Duration, match func(record.Query) bool) []*grant {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, grant := range g.byArc[arc] {
		if now < grant.until && match(grant.query) {
			found = append(found, grant)
		}
	}
	return found
}

func (g *grants) remove(recalled *grant) {
	g.mu.Lock()
	defer g.mu.Unlock()
	list := &g.byArc[ring.ArcOf(recalled.query.Key)]
	*list = slices.DeleteFunc(*list, func(other *grant) bool { return other == recalled })
}

// recall ends the copies in an arc whose queries match.
func (n *Node) recall(ctx context.Context, arc ring.Arc, match func(record.Query) bool) error {
	return n.withdraw(ctx, n.grants.open(nil, arc, n.tasks.Elapsed(), match))
}

// recallAll ends all the copies in some arcs.
func (n *Node) recallAll(ctx context.Context, arcs []byte) error {
	var open []*grant
	for _, arc := range slices.Compact(slices.Sorted(slices.Values(arcs))) {
		open = n.grants.open(open, ring.Arc(arc), n.tasks.Elapsed(), func(record.Query) bool { return true })
	}
	return n.withdraw(ctx, open)
}

// withdraw returns once each holder has dropped its copy, or its lease has ended.
func (n *Node) withdraw(ctx context.Context, open []*grant) error {
	if len(open) == 0 {
		return nil
	}
	errs, dropped := make([]error, len(open)), make([]bool, len(open))
	join := n.tasks.Fork(len(open), func(ctx context.Context, i int) {
		if _, errs[i] = n.peer(open[i].holder).Recall(ctx, open[i].query); errs[i] == nil {
			n.grants.remove(open[i])
		}
	})
	for i, grant := range open {
		for !dropped[i] && n.tasks.Elapsed() < grant.until {
			if j, ok := join(ctx, grant.until-n.tasks.Elapsed()); ok {
				dropped[j] = errs[j] == nil
			} else if n.tasks.Elapsed() < grant.until {
				return wire.Unavailable.Errorf("stopped while waiting for %s to drop its copy", grant.holder.Domain)
			}
		}
	}
	return nil
}
