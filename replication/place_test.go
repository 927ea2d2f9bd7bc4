package replication

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.org/ums/tism"
)

func randomSites(chance *rand.Rand, count int) []Site {
	sites := make([]Site, count)
	for i := range sites {
		sites[i] = Site{Goal: tism.DefaultGoal, Rate: 1 / float64(1+chance.IntN(50)), Cost: time.Duration(chance.IntN(200)) * time.Millisecond}
	}
	return sites
}

func averageLookUp(sites []Site, holds func(int) bool) float64 {
	var waiting, rate float64
	for i, s := range sites {
		if s.Detours() && holds(s.Near.Site) {
			s.Cost = s.Near.Cost
		}
		if rate += s.Rate; !holds(i) {
			waiting += s.Rate * s.Cost.Seconds()
		}
	}
	return waiting / rate
}

func TestPlaceNeedsNoMoreCopiesThanAnyOtherChoice(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		sites := randomSites(chance, 9)
		fewest := len(sites)
		for set := range uint(1) << len(sites) {
			if averageLookUp(sites, func(i int) bool { return set>>i&1 != 0 }) <= aim*tism.DefaultGoal.Seconds() {
				fewest = min(fewest, bits.OnesCount(set))
			}
		}
		chosen := Place(sites)
		average := averageLookUp(sites, func(i int) bool { return chosen[i] })
		if copies := len(slices.DeleteFunc(chosen, func(c bool) bool { return !c })); copies != fewest || average > tism.DefaultGoal.Seconds() {
			t.Fatalf("%d copies for an average of %v s, where %d do: %v", copies, average, fewest, sites)
		}
	}
}

func TestNoiseHardlyMovesCopies(t *testing.T) {
	chance := rand.New(rand.NewPCG(2, 2))
	truth := randomSites(chance, 300)
	sites, moves := slices.Clone(truth), 0
	for round := range 60 {
		for i := range sites {
			sites[i].Rate = truth[i].Rate * (0.85 + 0.3*chance.Float64())
		}
		for i, chosen := range Place(sites) {
			if round >= 10 && chosen != sites[i].Held {
				moves++
			}
			sites[i].Held = chosen
		}
	}
	if moves > 10 {
		t.Errorf("%d copies came or went in 50 rounds of steady demand", moves)
	}
}

func TestCopiesGoWhenDemandDoesAndGoalsStayApart(t *testing.T) {
	far := 100 * time.Millisecond
	got := Place([]Site{
		{Goal: tism.DefaultGoal, Rate: 10},
		{Goal: tism.DefaultGoal, Rate: 0.1, Cost: far, Held: true},
		{Goal: time.Millisecond, Rate: 0.001, Cost: far},
		{Goal: time.Millisecond, Cost: far, Held: true},
	})
	if want := []bool{false, false, true, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAPeerWithoutReadersGetsACopyWhereThatTakesFewer(t *testing.T) {
	const far = 100 * time.Millisecond
	for near, want := range map[time.Duration][]bool{
		10 * time.Millisecond: {true, false, false, false, false},
		40 * time.Millisecond: {true, true, true, false, false},
		90 * time.Millisecond: {false, true, true, true, true},
		2 * far:               {false, true, true, true, true},
	} {
		carriers := slices.Repeat([]Site{{Goal: tism.DefaultGoal, Rate: 1, Cost: far, Near: Route{0, near}}}, 4)
		if got := Place(append([]Site{{Goal: tism.DefaultGoal}}, carriers...)); !slices.Equal(got, want) {
			t.Errorf("with the peer %v away: got %v, want %v", near, got, want)
		}
	}
}

func TestPlaceMeetsTheGoalWithStandIns(t *testing.T) {
	chance := rand.New(rand.NewPCG(3, 3))
	for range 200 {
		sites := randomSites(chance, 30)
		for i := range sites {
			if sites[i].Held = chance.IntN(3) == 0; i < 3 {
				sites[i].Rate *= float64(chance.IntN(2))
			} else {
				sites[i].Near = Route{chance.IntN(3), time.Duration(chance.IntN(80)) * time.Millisecond}
			}
		}
		chosen := Place(sites)
		if average := averageLookUp(sites, func(i int) bool { return chosen[i] }); average > tism.DefaultGoal.Seconds() {
			t.Fatalf("an average of %v s: %v", average, sites)
		}
	}
}

func TestDemandFindsTheRateAndAges(t *testing.T) {
	var d Demand
	now := time.Unix(1e9, 0)
	for range 10_000 {
		now = now.Add(time.Second)
		d.Add(3, now)
	}
	if rate := d.Rate(now); math.Abs(rate-3) > 0.01 {
		t.Errorf("3 a second were measured as %v", rate)
	}
	if later := d.Rate(now.Add(DemandHalfLife)); math.Abs(later-1.5) > 0.01 {
		t.Errorf("a half-life later the rate is %v", later)
	}
	if d.Rate(now.Add(-time.Hour)) != d.Rate(now) {
		t.Error("a clock set back changes the rate")
	}
	if d.Faded(now) || !d.Faded(now.Add(24*time.Hour)) {
		t.Error("demand should fade in a day, and not at once")
	}
}

func TestLateCopiesAreMadeUpForWithinABound(t *testing.T) {
	copies := func(missed float64) int {
		sites := slices.Repeat([]Site{{Goal: tism.DefaultGoal, Rate: 1, Cost: 100 * time.Millisecond}}, 100)
		for i := range 50 {
			sites[i].Held, sites[i].Missed = true, missed
		}
		return len(slices.DeleteFunc(Place(sites), func(chosen bool) bool { return !chosen }))
	}
	if prompt, late, crowd := copies(0), copies(0.1), copies(1); late != prompt+5 || crowd <= late || crowd > 91 {
		t.Errorf("%d copies if none was late, %d if they missed a tenth, %d if they missed all", prompt, late, crowd)
	}
}
