package tism_test

import (
	"testing"
	"time"

	"example.org/ums/tism"
)

func TestAGoalIsReadFromAnyData(t *testing.T) {
	for data, want := range map[string]time.Duration{
		"": tism.DefaultGoal, "x": tism.DefaultGoal, "\x00\x00": tism.DefaultGoal, "\x01\x00": 256 * time.Millisecond,
	} {
		if got := (tism.Strategy{Routine: tism.Popular, Data: []byte(data)}).Goal(); got != want {
			t.Errorf("%x: got %v, want %v", data, got, want)
		}
	}
}

func TestOnlyPopularTakesAGoalAndOnlyOneThatFits(t *testing.T) {
	for goal, fits := range map[time.Duration]bool{
		time.Millisecond: true, 65 * time.Second: true, time.Microsecond: false, -time.Second: false, 66 * time.Second: false,
	} {
		if got, err := (tism.Strategy{Routine: tism.Popular}).WithGoal(goal); fits != (err == nil) || fits && got.Goal() != goal {
			t.Errorf("%v: got %v, %v", goal, got.Goal(), err)
		}
	}
	if _, err := (tism.Strategy{Routine: tism.Flood}).WithGoal(time.Second); err == nil {
		t.Error("flood took a goal")
	}
}
