// Package sim runs the real strategies, replica selection and content lists on
// simulated target agents, in simulated time. The same seed gives the same result.
//
// [Scenario.Run] tries a strategy, and [Download.Run] a selection rule. [Study]
// runs those behind docs/strategies.md, which also says what is left out.
package sim

import (
	"time"

	"example.org/ums/replication"
)

// Scenario is a population and what befalls it.
//
// Each reader follows one target from one agent. Both are drawn by Zipf's law,
// except that every agent has a reader if there are enough. Readers come and go,
// and while online they look the target up, post, and open some large bodies.
type Scenario struct {
	Seed uint64
	// Strategy is every target's, and Data is its data.
	Strategy replication.Strategy
	Data     []byte
	// The first Homes of the agents are the targets' homes. None of these may be zero.
	Agents, Homes, Targets, Readers int
	// Peers is how many of the other agents each home has as configured peers.
	Peers int
	// Length is for how long readers come and go.
	Length time.Duration
	// Posts is how many are made, at even intervals.
	Posts int
	// Loss is the share of messages lost.
	Loss float64
	// Partition is when the western half of the agents cannot reach the eastern.
	Partition Period
	// Crowd more readers stay online, at the least read target, during Flash.
	Crowd int
	Flash Period
	// Settle is a time after Length with no new posts and every reader online.
	Settle time.Duration
}

// Period is a stretch of simulated time.
type Period struct{ From, Until time.Duration }

func (p Period) has(moment time.Duration) bool { return p.From <= moment && moment < p.Until }

// Run plays the scenario.
func (s Scenario) Run() Result {
	w := newWorld(s)
	for _, a := range w.agents {
		w.start(w.within(tick), func() { w.keepTime(a) })
	}
	for _, r := range w.readers {
		w.start(w.within(lookUpEvery), func() { w.comeAndGo(r) })
	}
	for range s.Crowd {
		w.start(s.Flash.From+w.within(lookUpEvery), w.joinCrowd)
	}
	for i := range s.Posts {
		w.start(s.Length*time.Duration(2*i+1)/time.Duration(2*s.Posts), w.post)
	}
	w.start(0, w.takeCensuses)
	w.run()
	return w.result()
}
