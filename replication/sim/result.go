package sim

import (
	"slices"
	"time"

	"example.org/ums/replication"
)

// Result is what a [Scenario] measured.
type Result struct {
	// Delays has the time from each post until it was in view of each reader who
	// stayed online, leaving out posts made during a partition or just before.
	Delays Durations
	// LookUps has the time of each look-up that was answered, and Opens that of
	// each large body that a reader got.
	LookUps, Opens Durations
	// Minutes follows the scenario through its length.
	Minutes []Minute
	// Traffic is the bytes sent between agents.
	Traffic int64
	// Lists is the copies of a target's list at the end, and Bodies those of a
	// large body, on average. Both include the original, and caches.
	Lists, Bodies float64
	// CutOff counts the posts that readers saw during the partition although it
	// kept both them and the poster from the home.
	CutOff int
	// Missing counts, over all readers but the crowd, the posts not in view at the end.
	Missing int
}

// Minute is one minute of a scenario.
type Minute struct {
	LookUps Durations
	// Copies counts the copies that homes were keeping current as it began.
	Copies int
	// Unread counts those of them that were at peers with no reader of the target.
	Unread int
}

// Durations are measurements of time.
type Durations []time.Duration

func (d *Durations) add(more time.Duration) { *d = append(*d, more) }

// Mean is zero if there are none.
func (d Durations) Mean() time.Duration {
	var sum time.Duration
	for _, one := range d {
		sum += one
	}
	return sum / time.Duration(max(len(d), 1))
}

// Percentile takes a number from 0 to 100. It is zero if there are none.
func (d Durations) Percentile(p int) time.Duration {
	if len(d) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(d))[(len(d)-1)*p/100]
}

// LookUpsIn returns the look-ups of the whole minutes in a period.
func (r *Result) LookUpsIn(p Period) Durations {
	var all Durations
	for _, m := range r.Minutes[p.From/time.Minute : p.Until/time.Minute] {
		all = append(all, m.LookUps...)
	}
	return all
}

// tally is what is measured along the way.
type tally struct {
	delays, lookUps, opens Durations
	minutes                []Minute
	cutOff                 int
}

func (w *world) lookedUp(began time.Duration) {
	if began < w.Length {
		w.lookUps.add(w.now - began)
		w.minutes[began/time.Minute].LookUps.add(w.now - began)
	}
}

func (w *world) saw(r *reader, p *post) {
	here := r.replica.agent
	if w.now < w.Partition.From || p.made >= w.Partition.Until {
		w.delays.add(w.now - p.made)
	}
	if w.Partition.has(p.made) && w.Partition.has(w.now) && here != p.poster && here.across(p.target.home.agent) {
		w.cutOff++
	}
}

func (w *world) takeCensuses() {
	for i := range w.minutes {
		for _, t := range w.targets {
			for _, r := range t.carriers {
				if r.asked > w.now {
					if w.minutes[i].Copies++; len(r.readers) == 0 {
						w.minutes[i].Unread++
					}
				}
			}
		}
		w.sleep(time.Minute)
	}
}

func (w *world) result() Result {
	result := Result{Delays: w.delays, LookUps: w.lookUps, Opens: w.opens, Minutes: w.minutes, Traffic: w.sent, CutOff: w.cutOff}
	var lists, bodies, large int
	for _, a := range w.agents {
		for _, r := range a.replicas {
			if w.on(replication.Tick, r).Has(replication.KeepList) {
				lists++
			}
		}
	}
	for _, p := range w.posts {
		if p.body != nil {
			large++
			bodies += len(p.body.holders)
		}
	}
	result.Lists, result.Bodies = float64(lists)/float64(w.Targets), float64(bodies)/float64(max(large, 1))
	for _, r := range w.readers {
		list := r.list
		if list == nil {
			list = r.replica.list
		}
		// Only its own target's posts ever reach a list, so to count them is enough.
		result.Missing += len(r.replica.target.posts) - int(must(list.Summary()).Count)
	}
	return result
}
