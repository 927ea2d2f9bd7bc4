package replication

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"time"
)

// DefaultGoal is the average look-up that popular aims under, unless its data says otherwise.
const DefaultGoal = 25 * time.Millisecond

// GoalData returns the data that sets popular's goal: the milliseconds, from 1
// to 65,535, as two big-endian bytes.
func GoalData(goal time.Duration) []byte {
	return binary.BigEndian.AppendUint16(nil, uint16(min(max(goal.Milliseconds(), 1), math.MaxUint16)))
}

// Goal reads what GoalData writes. Any other data means [DefaultGoal].
func Goal(data []byte) time.Duration {
	if len(data) != 2 || binary.BigEndian.Uint16(data) == 0 {
		return DefaultGoal
	}
	return time.Duration(binary.BigEndian.Uint16(data)) * time.Millisecond
}

// Site is one agent as a candidate for a copy of one target.
type Site struct {
	// Goal is the target's.
	Goal time.Duration
	// Rate is the agent's demand for the target, in look-ups a second.
	Rate float64
	// Missed is the part of Rate that was answered without a copy.
	Missed float64
	// Cost is what a look-up there takes without a copy: the round trip to the
	// home, and so zero for the home's own readers. With a copy it is free.
	Cost time.Duration
	// Held says that it has a copy now.
	Held bool
}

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
// A copy saves its own site's rate times cost and nothing else, so taking the
// greatest savings first gives the fewest. Ties go to the earlier site.
//
// Readers come and go, so copies are always somewhat late. The waiting that went
// before the present ones is taken to recur, and the others must make up for it.
func Place(sites []Site) []bool {
	// For each goal, in seconds a second: the waiting there is, may be, and was.
	waiting, allowed, late := map[time.Duration]float64{}, map[time.Duration]float64{}, map[time.Duration]float64{}
	order := make([]int, len(sites))
	for i, s := range sites {
		order[i] = i
		waiting[s.Goal] += s.saving()
		allowed[s.Goal] += s.Rate * s.Goal.Seconds()
		if s.Held {
			late[s.Goal] += s.Missed * s.Cost.Seconds()
		}
	}
	for goal := range late {
		waiting[goal] += min(late[goal], mostLate*allowed[goal])
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(sites[b].claim(), sites[a].claim()), cmp.Compare(a, b))
	})
	chosen := make([]bool, len(sites))
	for _, i := range order {
		s, share := sites[i], aim
		if s.Held {
			share = slack
		}
		if s.saving() > 0 && waiting[s.Goal] > share*allowed[s.Goal] {
			chosen[i] = true
			waiting[s.Goal] -= s.saving()
		}
	}
	return chosen
}

func (s Site) saving() float64 { return s.Rate * s.Cost.Seconds() }

func (s Site) claim() float64 {
	if s.Held {
		return loyalty * s.saving()
	}
	return s.saving()
}
