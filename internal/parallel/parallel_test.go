package parallel_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/parallel"
)

func TestEachTaskIsDoneOnce(t *testing.T) {
	for count := range 100 {
		done := make([]int, count)
		parallel.Each(count, func(i int) { done[i]++ })
		for _, times := range done {
			check.Equal(t, "times", times, 1)
		}
	}
}
