package ration

import (
	"testing"
	"time"

	"example.org/ums/internal/check"
)

func TestARateIsForEachAsker(t *testing.T) {
	r, now := Rate[string]{PerSecond: 1, Burst: 2}, time.Now()
	got := []bool{r.Allow("a", now), r.Allow("a", now), r.Allow("a", now), r.Allow("b", now), r.Allow("a", now.Add(time.Second))}
	check.Same(t, "allowed", got, []bool{true, true, false, true, true})
}

func TestAShareBoundsEachAndAll(t *testing.T) {
	s := Share[string]{Each: 2, All: 3}
	fits := func(asker string, amount int) bool { _, ok := s.Take(asker, amount); return ok }
	release, _ := s.Take("a", 2)
	check.Same(t, "room", []bool{fits("a", 1), fits("b", 2), fits("b", 1)}, []bool{false, false, true})
	release()
	check.Equal(t, "room after a release", fits("c", 2), true)
}
