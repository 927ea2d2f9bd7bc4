package replication

import (
	"cmp"
	"container/heap"
	"time"
)

// Site is one agent as a candidate for a copy of one target.
type Site struct {
	// Goal is the target's.
	Goal time.Duration
	// Rate is the agent's demand for the target, in look-ups a second.
	Rate float64
	// Missed is the part of Rate that had to go to the home.
	Missed float64
	// Cost is what a look-up there takes without a copy: the round trip to the
	// home, and so zero for the home's own readers. With a copy it is free.
	Cost time.Duration
	// Near is another site of the same target, which could stand in for the home.
	Near Route
	// Held says that it has a copy now.
	Held bool
}

// Route leads to a site. The zero value leads nowhere.
type Route struct {
	// Site is its index.
	Site int
	// Cost is what a look-up takes that a copy there answers.
	Cost time.Duration
}

// Detours reports whether the site is better off asking a copy at Near than the home.
func (s Site) Detours() bool { return s.Near.Cost > 0 && s.Near.Cost < s.Cost }

const (
	// Copies are added until the average is at aim, as a share of the goal, which
	// leaves room for the look-ups that find news and so take longer. None goes
	// until it is under slack, and a newcomer must save loyalty times as much as
	// the copy that it displaces. So noise in the estimates moves little.
	aim     = 0.9
	slack   = 0.75
	loyalty = 2
	// mostLate bounds the share of the goal that is set aside for late copies, or
	// a sudden crowd would earn every reader one.
	mostLate = 0.5
)

// Place reports which of the sites should hold a copy. It is Beehive's rule: the
// fewest copies that bring the average look-up under the goal. The average is
// over all the sites with the same goal, whatever their target, so a much-read
// target earns many copies and a neglected one none.
//
// A copy saves all the waiting at its own site, and some at each site without one
// that it is near to. The greatest saving is taken first, and ties go to the
// earlier site. That gives the very fewest where no site is near another; the
// general problem is that of facility location, for which it is the usual estimate.
//
// Readers come and go, so copies are always somewhat late. The waiting that went
// before the present ones is taken to recur, and the others must make up for it.
func Place(sites []Site) []bool {
	p := newPlan(sites)
	waiting, allowed := budgets(sites)
	queue := make(claims, len(sites))
	for i := range sites {
		queue[i] = p.claim(i)
	}
	for heap.Init(&queue); len(queue) > 0; {
		i := queue[0].site
		// Savings only fall as copies are placed, so a claim that still holds is the greatest.
		if now := p.claim(i); now != queue[0] {
			queue[0] = now
			heap.Fix(&queue, 0)
			continue
		}
		heap.Pop(&queue)
		s, share := sites[i], aim
		if s.Held {
			share = slack
		}
		if p.useful(i) && waiting[s.Goal] > share*allowed[s.Goal] {
			waiting[s.Goal] -= p.saving(i)
			p.choose(i)
		}
	}
	// A stand-in is of no use once all whom it served have copies of their own.
	for i := range sites {
		p.chosen[i] = p.chosen[i] && p.useful(i)
	}
	return p.chosen
}

// budgets returns for each goal, in seconds a second, the waiting that there is
// with no copy, and that there may be.
func budgets(sites []Site) (waiting, allowed map[time.Duration]float64) {
	waiting, allowed, late := map[time.Duration]float64{}, map[time.Duration]float64{}, map[time.Duration]float64{}
	for _, s := range sites {
		waiting[s.Goal] += s.Rate * s.Cost.Seconds()
		allowed[s.Goal] += s.Rate * s.Goal.Seconds()
		if s.Held || s.Detours() && sites[s.Near.Site].Held {
			late[s.Goal] += s.Missed * s.Cost.Seconds()
		}
	}
	for goal := range late {
		waiting[goal] += min(late[goal], mostLate*allowed[goal])
	}
	return waiting, allowed
}

// plan is a placement in the making.
type plan struct {
	sites  []Site
	chosen []bool
	// clients counts for each site the others that would ask it, and relief is
	// the waiting that they would be spared.
	clients []int
	relief  []float64
}

func newPlan(sites []Site) *plan {
	p := &plan{sites, make([]bool, len(sites)), make([]int, len(sites)), make([]float64, len(sites))}
	for _, s := range sites {
		p.countClient(s, 1)
	}
	return p
}

func (p *plan) countClient(s Site, change int) {
	if s.Detours() && s.Rate > 0 {
		p.clients[s.Near.Site] += change
		p.relief[s.Near.Site] += float64(change) * s.Rate * (s.Cost - s.Near.Cost).Seconds()
	}
}

func (p *plan) choose(i int) {
	p.chosen[i] = true
	p.countClient(p.sites[i], -1)
}

func (p *plan) useful(i int) bool {
	return p.clients[i] > 0 || p.sites[i].Rate > 0 && p.sites[i].Cost > 0
}

func (p *plan) saving(i int) float64 {
	s := p.sites[i]
	if s.Detours() && p.chosen[s.Near.Site] {
		s.Cost = s.Near.Cost
	}
	return s.Rate*s.Cost.Seconds() + p.relief[i]
}

func (p *plan) claim(i int) claim {
	if p.sites[i].Held {
		return claim{i, loyalty * p.saving(i)}
	}
	return claim{i, p.saving(i)}
}

type claim struct {
	site   int
	weight float64
}

// claims is a heap with the weightiest first.
type claims []claim

func (c claims) Len() int      { return len(c) }
func (c claims) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c *claims) Push(x any)   { *c = append(*c, x.(claim)) }

func (c claims) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(c[j].weight, c[i].weight), cmp.Compare(c[i].site, c[j].site)) < 0
}

func (c *claims) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}
