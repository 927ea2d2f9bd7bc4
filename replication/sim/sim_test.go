package sim

import (
	"reflect"
	"testing"
	"time"

	"example.org/ums/replication"
	"example.org/ums/replication/choice"
	"example.org/ums/tism"
)

// stormy loses one message in twenty, and has posts on both sides of a partition
// that lasts until the last of them is made.
func stormy(seed uint64, routine tism.Routine) Scenario {
	return Scenario{
		Seed: seed, Strategy: replication.For(routine),
		Agents: 20, Homes: 3, Peers: 3, Targets: 4, Readers: 40,
		Length: 8 * time.Minute, Posts: 40, Settle: 6 * time.Minute,
		Loss: 0.05, Partition: Period{3 * time.Minute, 8 * time.Minute},
	}
}

func TestEveryStrategyConvergesAfterAPartition(t *testing.T) {
	for _, routine := range routines {
		for seed := range uint64(3) {
			s := stormy(seed, routine)
			if got := s.Run(); got.Missing != 0 {
				t.Errorf("%v, seed %d: readers lack %d posts", routine, seed, got.Missing)
			}
		}
		unhealed := stormy(0, routine)
		unhealed.Partition.Until += time.Hour
		if unhealed.Run().Missing == 0 {
			t.Errorf("%v: nothing is missing even if the partition stays", routine)
		}
	}
}

func TestASeedGivesOneResult(t *testing.T) {
	for _, routine := range []tism.Routine{tism.Flood, tism.Popular} {
		first := stormy(1, routine).Run()
		if !reflect.DeepEqual(first, stormy(1, routine).Run()) {
			t.Errorf("%v: two runs differ", routine)
		}
		if reflect.DeepEqual(first, stormy(2, routine).Run()) {
			t.Errorf("%v: the seed makes no difference", routine)
		}
	}
}

func TestEachStrategyDoesWhatItIsFor(t *testing.T) {
	results := map[tism.Routine]Result{}
	for _, routine := range routines {
		s := stormy(1, routine)
		s.Loss, s.Settle, s.Readers = 0, 0, 80
		results[routine] = s.Run()
		if cutOff := results[routine].CutOff; cutOff > 0 != (routine == tism.Flood) {
			t.Errorf("%v: %d posts were seen without their home", routine, cutOff)
		}
	}
	if hold := results[tism.Hold]; hold.Lists != 1 || hold.Bodies != 1 {
		t.Errorf("hold made %v copies of a list and %v of a body", hold.Lists, hold.Bodies)
	}
	if instant, keep := results[tism.Instant].Delays.Percentile(50), results[tism.Keep].Delays.Percentile(50); instant > time.Second/2 || keep < 10*instant {
		t.Errorf("a post takes %v under instant and %v under keep", instant, keep)
	}
	if flood, pull := results[tism.Flood].Bodies, results[tism.Pull].Bodies; flood < 2*pull {
		t.Errorf("a body has %v copies under flood and %v under pull", flood, pull)
	}
}

func zipfDemand(seed uint64, goal time.Duration) Scenario {
	return Scenario{
		Seed: seed, Strategy: replication.For(tism.Popular), Data: must(tism.Strategy{Routine: tism.Popular}.WithGoal(goal)).Data,
		Agents: 100, Homes: 2, Peers: 4, Targets: 20, Readers: 300, Length: 40 * time.Minute, Posts: 10,
	}
}

func TestPopularHoldsItsGoalUnderZipfDemand(t *testing.T) {
	most := zipfDemand(0, 0).Readers
	for seed, goal := range []time.Duration{15 * time.Millisecond, tism.DefaultGoal, 60 * time.Millisecond} {
		s := zipfDemand(uint64(seed), goal)
		result := s.Run()
		// Far under the goal would mean more copies than it takes.
		if mean := result.LookUpsIn(Period{10 * time.Minute, s.Length}).Mean(); mean > goal || mean < goal/2 {
			t.Errorf("look-ups take %v, for a goal of %v", mean, goal)
		}
		copies := result.Minutes[len(result.Minutes)-1].Copies
		if copies >= most {
			t.Errorf("a goal of %v takes %d copies, and a stricter one %d", goal, copies, most)
		}
		most = copies
	}
}

func TestPeersWithoutReadersSaveCopies(t *testing.T) {
	s := zipfDemand(0, 50*time.Millisecond)
	with := s.Run().Minutes[30]
	s.Peers = 0
	if without := s.Run().Minutes[30]; with.Unread == 0 || with.Copies >= without.Copies {
		t.Errorf("%d copies, %d of them at peers without readers; with no peers, %d", with.Copies, with.Unread, without.Copies)
	}
}

func TestPopularRecoversFromAFlashCrowd(t *testing.T) {
	const goal, minute = tism.DefaultGoal, time.Minute
	s := zipfDemand(1, goal)
	s.Length, s.Crowd, s.Flash = 30*minute, 300, Period{20 * minute, 30 * minute}
	result := s.Run()
	if struck := result.Minutes[20].LookUps.Mean(); struck < goal*3/2 {
		t.Errorf("the crowd is hardly felt: look-ups take %v", struck)
	}
	for i := 23; i < 30; i++ {
		if mean := result.Minutes[i].LookUps.Mean(); mean > goal {
			t.Errorf("in minute %d look-ups still take %v", i, mean)
		}
	}
	if before, after := result.Minutes[19].Copies, result.Minutes[25].Copies; after <= before {
		t.Errorf("%d copies before the crowd, and %d with it", before, after)
	}
}

func TestReadyTimeAndPriceBeatChanceWithASlowReplica(t *testing.T) {
	for seed := range uint64(3) {
		trial := Download{Seed: seed, Rule: choice.Rule{Model: choice.Random}, Agents: 4, Bodies: 20}
		random := trial.Run()
		for _, model := range []choice.Model{choice.ReadyTime, choice.Priced} {
			trial.Rule.Model = model
			if got := trial.Run(); got.Times.Mean() > random.Times.Mean()*3/4 || got.FromSlow >= random.FromSlow {
				t.Errorf("seed %d: %v takes %v with %.2f from the slow replica, and random %v with %.2f",
					seed, model, got.Times.Mean(), got.FromSlow, random.Times.Mean(), random.FromSlow)
			}
		}
	}
}
