package sim

import (
	"testing"

	"example.org/ums/internal/check"
)

func BenchmarkAQueryAgainstAFlood(b *testing.B) {
	for b.Loop() {
		result := check.Must(Scenario{Seed: 1, Agents: 1000, Shops: 25}.Run())(b)
		b.ReportMetric(100*result.Answered().Share(), "%-of-flood")
	}
}

func TestAFloodCountsDuplicatesAndHits(t *testing.T) {
	square := mesh{{1, 3}, {0, 2}, {1, 3}, {2, 0}}
	check.Equal(t, "two from the asker, one from each other, and a hit from across", square.flood(0, []int{2}), 2+3+2)

	line := make(mesh, 10)
	for node := range 9 {
		line[node], line[node+1] = append(line[node], node+1), append(line[node+1], node)
	}
	check.Equal(t, "as far as it lives, with no hit from beyond", line.flood(0, []int{9}), timeToLive)
}

func TestDistanceGoesByTheNearestAncestor(t *testing.T) {
	s := shape{parent: []int{0, 0, 1, 1, 0}, depth: []int{0, 1, 2, 2, 1}}
	check.Same(t, "distances", []int{s.distance(2, 2), s.distance(2, 3), s.distance(4, 2), s.distance(3, 0)}, []int{0, 2, 3, 2})
}
