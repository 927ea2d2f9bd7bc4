package choice

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.org/ums/keys"
)

const chunk = 256 << 10

var start = time.Unix(1e9, 0)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func measured(name keys.Domain, s Stats) Candidate {
	s.Updated, s.Measured = start, start
	return Candidate{name, s}
}

// field has a peer that is best by each measure.
func field() []Candidate {
	return []Candidate{
		measured("fast", Stats{RoundTrip: time.Millisecond, Throughput: 1e8, InFlight: 3, Queued: 3 * chunk, FailureRate: 0.3}),
		measured("idle", Stats{RoundTrip: 90 * time.Millisecond, Throughput: 1e5, FailureRate: 0.2}),
		measured("sure", Stats{RoundTrip: 80 * time.Millisecond, Throughput: 1e6, InFlight: 4, Queued: 4 * chunk}),
		measured("even", Stats{RoundTrip: 9 * time.Millisecond, Throughput: 1e7, InFlight: 1, Queued: chunk, FailureRate: 0.1}),
		measured("down", Stats{Down: true}),
		measured("liar", Stats{Distrust: 1}),
	}
}

func TestEachModelPicksItsOwnBest(t *testing.T) {
	for _, c := range []struct {
		rule Rule
		want keys.Domain
	}{
		{Rule{}, "fast"},
		{Rule{Priority: []keys.Domain{"idle"}}, "fast"},
		{Rule{Model: Priced}, "even"},
		{Rule{Model: Priced, Preset: Quickest}, "fast"},
		{Rule{Model: Priced, Preset: Reliable}, "sure"},
		{Rule{Model: Priced, Preset: Balancing}, "idle"},
		{Rule{Model: Priority, Priority: []keys.Domain{"down", "absent", "sure", "fast"}}, "sure"},
		{Rule{Model: Priority, Priority: []keys.Domain{"liar"}}, "fast"},
	} {
		got := c.rule.Rank(field(), chunk, start, seeded())
		if last := got[4:]; got[0] != c.want || !slices.Contains(last, "down") || !slices.Contains(last, "liar") {
			t.Errorf("%v ranks %v; want %s first, and down and liar last", c.rule, got, c.want)
		}
	}
}

func TestChanceIsEvenAndRepeatable(t *testing.T) {
	for _, rule := range []Rule{{Model: Random}, {Model: Priced, Preset: Disabled}} {
		one, other, firsts := seeded(), seeded(), map[keys.Domain]int{}
		for range 4000 {
			got := rule.Rank(field(), chunk, start, one)
			if !slices.Equal(got, rule.Rank(field(), chunk, start, other)) {
				t.Fatal("one seed gave two orders")
			}
			firsts[got[0]]++
		}
		for name, n := range firsts {
			if n < 900 || n > 1100 {
				t.Errorf("%v put %s first %d times in 4000", rule, name, n)
			}
		}
	}
}

func TestReadyTimeSharesWorkBySpeed(t *testing.T) {
	peers := []Candidate{measured("a", Stats{Throughput: 1e7}), measured("b", Stats{Throughput: 1e6})}
	chance := seeded()
	for range 110 {
		best := Rule{}.Rank(peers, chunk, start, chance)[0]
		peers[best[0]-'a'].Stats.Begin(chunk)
	}
	if n := peers[1].Stats.InFlight; n != 10 {
		t.Errorf("a peer ten times slower got %d of 110 chunks", n)
	}
}

func TestOverlappingAnswersMeasureTheLine(t *testing.T) {
	var s Stats
	for range 8 {
		s.Begin(chunk)
	}
	for i := range 8 {
		s.End(Sample{Began: start, Ended: start.Add(time.Duration(i+1) * time.Second), Expected: chunk, Size: chunk})
	}
	if math.Abs(s.Throughput-chunk) > 1 || s.InFlight != 0 || s.Queued != 0 || s.Bytes != 8*chunk {
		t.Errorf("after a chunk a second: %+v", s)
	}
}

func TestSetbacksCountAndAreForgiven(t *testing.T) {
	for _, outcome := range []Outcome{Failed, Corrupt, Overtaken} {
		var s Stats
		s.Begin(chunk)
		s.End(Sample{Began: start, Ended: start.Add(time.Second), Expected: chunk, Outcome: outcome})
		if s.Available() && s.Ready(chunk) < time.Second {
			t.Errorf("outcome %d left no mark: %+v", outcome, s)
		}
		if later := s.At(start.Add(11 * time.Minute)); !later.Available() || later.Ready(chunk) > 10*time.Millisecond {
			t.Errorf("outcome %d is never forgiven: %+v", outcome, later)
		}
	}
}

func TestNames(t *testing.T) {
	var m Model
	var p Preset
	if m.UnmarshalText([]byte(Priority.String())) != nil || m != Priority || p.UnmarshalText([]byte("balancing")) != nil || p != Balancing {
		t.Errorf("read %v and %v", m, p)
	}
	if m.UnmarshalText([]byte("best")) == nil {
		t.Error("an unknown model was accepted")
	}
}
