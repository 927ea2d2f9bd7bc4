package sim

import (
	"math/rand/v2"
	"slices"
)

// timeToLive is the number of hops that Gnutella gives a query.
const timeToLive = 7

// mesh is a Gnutella network: the neighbours of each node.
type mesh [][]int

// newMesh has each node connect to two of those before it, so that the mean node has four links.
func newMesh(random *rand.Rand, nodes int) mesh {
	m := make(mesh, nodes)
	for node := range m {
		for len(m[node]) < min(2, node) {
			if other := random.IntN(node); !slices.Contains(m[node], other) {
				m[node], m[other] = append(m[node], other), append(m[other], node)
			}
		}
	}
	return m
}

// flood returns the messages that a query costs, with the hits of the nodes that have
// an answer. It is Gnutella at its best: a node passes on only its first copy, which
// came by the shortest way, and not to where that came from; and it sends all its
// answers in one hit, back along that way.
func (m mesh) flood(asker int, answering []int) (messages int) {
	hops := map[int]int{asker: 0}
	for queue := []int{asker}; len(queue) > 0 && hops[queue[0]] < timeToLive; queue = queue[1:] {
		node := queue[0]
		messages += len(m[node])
		if node != asker {
			messages--
		}
		for _, next := range m[node] {
			if _, seen := hops[next]; !seen {
				hops[next] = hops[node] + 1
				queue = append(queue, next)
			}
		}
	}
	for _, node := range answering {
		messages += hops[node]
	}
	return messages
}
