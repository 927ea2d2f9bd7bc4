package sim_test

import (
	"fmt"
	"time"

	"example.org/ums/replication"
	"example.org/ums/replication/sim"
	"example.org/ums/tism"
)

// eager is instant, except that an agent with several readers fetches large
// bodies before they ask.
type eager struct{}

func (eager) On(e replication.Event) replication.Actions {
	actions := replication.For(tism.Instant).On(e)
	if e.Occasion == replication.Received && !e.AtHome && e.Readers >= 2 {
		actions |= replication.FetchBodies
	}
	return actions
}

// A new strategy is tried beside the one that it would replace.
func Example() {
	scenario := sim.Scenario{
		Seed: 1, Agents: 20, Homes: 2, Targets: 4, Readers: 100,
		Length: 10 * time.Minute, Posts: 50, Settle: 2 * time.Minute,
		Partition: sim.Period{From: 4 * time.Minute, Until: 6 * time.Minute},
	}
	for _, scenario.Strategy = range []replication.Strategy{replication.For(tism.Instant), eager{}} {
		result := scenario.Run()
		fmt.Printf("%d missing, %.0f copies of a body, opened in %d ms\n",
			result.Missing, result.Bodies, result.Opens.Mean().Milliseconds())
	}
	// Output:
	// 0 missing, 4 copies of a body, opened in 96 ms
	// 0 missing, 13 copies of a body, opened in 35 ms
}
