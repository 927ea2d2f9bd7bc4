package sim

import (
	"math/rand/v2"
	"time"

	"example.org/ums/replication/choice"
)

const (
	replicaCount = 4
	slowness     = 10
	// A download is of downloadChunks, with window of them asked for at once.
	downloadChunks = 16
	window         = 8
	downloadEvery  = 30 * time.Second
)

// Download is a trial of a selection rule. Agents fetch bodies of 4 MiB, every
// half minute on average, from four replicas: ta0.example, whose uplink is ten
// times slower than the others', and ta1.example to ta3.example.
type Download struct {
	Seed uint64
	Rule choice.Rule
	// Each of the Agents fetches so many Bodies.
	Agents, Bodies int
}

// DownloadResult is what a [Download] measured.
type DownloadResult struct {
	// Times has how long each body took.
	Times Durations
	// FromSlow is the share of chunks that the slow replica served.
	FromSlow float64
}

// Run plays the trial.
func (d Download) Run() DownloadResult {
	n := &network{chance: rand.New(rand.NewPCG(d.Seed, 0))}
	habits := rand.New(rand.NewPCG(d.Seed, 1))
	replicas := make([]*agent, replicaCount)
	for i := range replicas {
		replicas[i] = newAgent(i, habits)
		replicas[i].uplink = 100 * megabit
	}
	replicas[0].uplink /= slowness
	var result DownloadResult
	for i := range d.Agents {
		at, moment := newAgent(replicaCount+i, habits), time.Duration(0)
		for range d.Bodies {
			moment += time.Duration(habits.ExpFloat64() * float64(downloadEvery))
			n.start(moment, func() { d.fetch(n, at, replicas, &result) })
		}
	}
	n.run()
	result.FromSlow /= float64(d.Agents * d.Bodies * downloadChunks)
	return result
}

func (d Download) fetch(n *network, at *agent, replicas []*agent, result *DownloadResult) {
	began, asked := n.now, 0
	n.all(window, func(int) {
		for asked < downloadChunks {
			asked++
			if n.fetchChunk(at, replicas, d.Rule) == replicas[0] {
				result.FromSlow++
			}
		}
	})
	result.Times.add(n.now - began)
}
