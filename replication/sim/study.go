package sim

import (
	"sync"
	"time"

	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/replication/choice"
	"example.org/ums/tism"
)

var routines = []tism.Routine{tism.Hold, tism.Pull, tism.Keep, tism.Instant, tism.Flood, tism.Popular}

var rules = []struct {
	name string
	rule choice.Rule
}{
	{"`ready-time`", choice.Rule{Model: choice.ReadyTime}},
	{"`priced`, `same`", choice.Rule{Model: choice.Priced, Preset: choice.Same}},
	{"`priced`, `quickest`", choice.Rule{Model: choice.Priced, Preset: choice.Quickest}},
	{"`priced`, `balancing`", choice.Rule{Model: choice.Priced, Preset: choice.Balancing}},
	{"`priced`, `reliable`", choice.Rule{Model: choice.Priced, Preset: choice.Reliable}},
	{"`priority`, a fast one first", choice.Rule{Model: choice.Priority, Priority: []keys.Domain{"ta1.example"}}},
	{"`priority`, the slow one first", choice.Rule{Model: choice.Priority, Priority: []keys.Domain{"ta0.example"}}},
	{"`random`", choice.Rule{Model: choice.Random}},
}

// comparison is the scenario in which all the strategies are compared.
func comparison(seed uint64, routine tism.Routine) Scenario {
	return Scenario{
		Seed: seed, Strategy: replication.For(routine),
		Agents: 1000, Homes: 10, Peers: 8, Targets: 50, Readers: 3000,
		Length: 20 * time.Minute, Posts: 100,
		Loss: 0.001, Partition: Period{12 * time.Minute, 15 * time.Minute},
	}
}

// flashCrowd is the scenario in which the least read target becomes the most read.
func flashCrowd(seed uint64, routine tism.Routine) Scenario {
	return Scenario{
		Seed: seed, Strategy: replication.For(routine),
		Agents: 1000, Homes: 10, Peers: 8, Targets: 50, Readers: 3000,
		Length: 80 * time.Minute, Posts: 80,
		Crowd: 1500, Flash: Period{30 * time.Minute, 50 * time.Minute},
	}
}

// Findings are the results of a [Study].
type Findings struct {
	strategies    []Result
	downloads     []DownloadResult
	pull, popular Result
}

// Study compares the strategies on 1,000 agents, sends a flash crowd to popular
// and to pull, and compares the selection models.
func Study(seed uint64) *Findings {
	f := &Findings{strategies: make([]Result, len(routines)), downloads: make([]DownloadResult, len(rules))}
	var runs sync.WaitGroup
	runs.Go(func() { f.pull = flashCrowd(seed, tism.Pull).Run() })
	runs.Go(func() { f.popular = flashCrowd(seed, tism.Popular).Run() })
	for i, routine := range routines {
		runs.Go(func() { f.strategies[i] = comparison(seed, routine).Run() })
	}
	for i, r := range rules {
		runs.Go(func() { f.downloads[i] = Download{Seed: seed, Rule: r.rule, Agents: 8, Bodies: 100}.Run() })
	}
	runs.Wait()
	return f
}
