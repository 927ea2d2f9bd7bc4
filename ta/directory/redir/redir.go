// Package redir finds the providers of a service through nothing but put and get, by
// recursive distributed rendezvous (ReDiR, of OpenDHT and RFC 7374).
//
// Providers have places on a circle. A tree divides the circle: its root covers all of it,
// and each [Node] is cut into [Branching] intervals, which are the nodes of the next level.
// A node holds the lowest and the highest provider of each of its intervals, so none grows
// with their number. The tree is soft state: each provider repeats [Joiner.Join] before its
// entries lapse, which also mends what others' coming and going has put out of date.
package redir

import (
	"context"
	"math/bits"
	"slices"
	"sync"
)

const (
	// Branching is the number of intervals in a node.
	Branching = 10
	// startLevel is where a walk begins that has no earlier one to go by.
	startLevel = 2
	// maxLevel ends a walk between providers that have chosen places side by side.
	maxLevel = 12
	// remembered is how many look-ups decide where the next begins.
	remembered = 16
)

// ID is a place on the circle.
type ID uint64

// Provider is one who gives the service.
type Provider struct {
	ID   ID
	Name string
}

// Node names a node of the tree. The root is the zero one.
type Node struct {
	Level int
	Index uint64
}

// node returns the one at a level that covers the ID.
func (id ID) node(level int) Node {
	index, _ := bits.Mul64(uint64(id), widths[level])
	return Node{level, index}
}

// widths has the number of nodes at each level, and then that of the last one's intervals.
var widths = func() (all [maxLevel + 2]uint64) {
	for level, width := 0, uint64(1); level < len(all); level, width = level+1, width*Branching {
		all[level] = width
	}
	return all
}()

// Getter reads one namespace's tree.
type Getter interface {
	// Get returns the providers that were put in a node and have not lapsed, in any order.
	// The caller may change the list.
	Get(context.Context, Node) ([]Provider, error)
}

// Table also writes it.
type Table interface {
	Getter
	// Put adds a provider to a node, or renews it there.
	Put(context.Context, Node, Provider) error
}

// view is a node, as seen from an ID.
type view struct {
	// providers are those that belong in the node. Anyone can put themselves in any.
	providers []Provider
	// below and above say on which sides the ID's interval has others.
	below, above bool
}

func look(ctx context.Context, g Getter, id ID, level int) (v view, _ error) {
	node, interval := id.node(level), id.node(level+1)
	found, err := g.Get(ctx, node)
	v.providers = slices.DeleteFunc(found, func(p Provider) bool { return p.ID.node(level) != node })
	for _, p := range v.providers {
		if p.ID.node(level+1) == interval {
			v.below, v.above = v.below || p.ID < id, v.above || p.ID > id
		}
	}
	return v, err
}

func (v view) sandwiched() bool { return v.below && v.above }
func (v view) alone() bool      { return !v.below && !v.above }

// Joiner is a provider's side. It is for one goroutine.
type Joiner struct {
	Self Provider
	// depth is where the last walk found it alone.
	depth int
}

// Join puts the provider in each node where it is the lowest or highest of its interval:
// upwards for as long as it is, and downwards until it is the only one.
func (j *Joiner) Join(ctx context.Context, t Table) error {
	start := max(j.depth, startLevel)
	visit := func(level int) (view, error) {
		v, err := look(ctx, t, j.Self.ID, level)
		if err == nil && !v.sandwiched() {
			err = t.Put(ctx, j.Self.ID.node(level), j.Self)
		}
		return v, err
	}
	first, err := visit(start)
	depth := start
	for v := first; err == nil && !v.alone() && depth < maxLevel; {
		depth++
		v, err = visit(depth)
	}
	for v, level := first, start-1; err == nil && !v.sandwiched() && level >= 0; level-- {
		if v, err = visit(level); v.alone() && depth == level+1 {
			depth = level
		}
	}
	if err == nil {
		j.depth = depth
	}
	return err
}

// Seeker is a client's side. It is safe for concurrent use, and its zero value is ready.
type Seeker struct {
	mu sync.Mutex
	// ends has the levels at which the latest look-ups ended.
	ends []int
}

// Lookup returns the provider at the key or next after it, round the circle, and false
// if there is none.
func (s *Seeker) Lookup(ctx context.Context, g Getter, key ID) (best Provider, found bool, _ error) {
	// A walk never turns back. In a tree that is out of date it could do so for ever, and
	// the nearest provider that it has seen is then the best that there is.
	for level, last := s.start(), 0; ; level += last {
		v, err := look(ctx, g, key, level)
		if err != nil {
			return Provider{}, false, err
		}
		for _, p := range v.providers {
			// The difference wraps, as the circle does.
			if !found || p.ID-key < best.ID-key {
				best, found = p, true
			}
		}
		switch {
		case (!found || best.ID < key) && level > 0:
			last = -1
		case v.sandwiched() && last >= 0 && level < maxLevel:
			last = 1
		default:
			s.ended(level)
			return best, found, nil
		}
	}
}

// start returns the level at which most of the latest look-ups ended.
func (s *Seeker) start() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ends) == 0 {
		return startLevel
	}
	var counts [maxLevel + 1]int
	for _, level := range s.ends {
		counts[level]++
	}
	return slices.Index(counts[:], slices.Max(counts[:]))
}

func (s *Seeker) ended(level int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ends = append(s.ends[max(0, len(s.ends)+1-remembered):], level)
}
