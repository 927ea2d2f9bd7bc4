package sim

import "math/rand/v2"

// maxDepth is the greatest depth that the tree allows.
const maxDepth = 16

// shape is a tree of agents, whose root is agent 0.
type shape struct{ parent, depth []int }

// newShape has each agent take any of those before it as its parent. That gives
// longer ways than a tree that somebody has planned.
func newShape(random *rand.Rand, agents int) shape {
	s := shape{make([]int, agents), make([]int, agents)}
	for agent := 1; agent < agents; {
		if parent := random.IntN(agent); s.depth[parent] < maxDepth {
			s.parent[agent], s.depth[agent] = parent, s.depth[parent]+1
			agent++
		}
	}
	return s
}

// distance is the number of links between two agents.
func (s shape) distance(a, b int) (links int) {
	for ; a != b; links++ {
		if s.depth[a] < s.depth[b] {
			a, b = b, a
		}
		a = s.parent[a]
	}
	return links
}
