package sim

import (
	"fmt"
	"strings"
	"time"

	"example.org/ums/ta/directory"
)

// Findings are the results that docs/ring.md shows.
type Findings struct {
	// Million is a million operations under the churn that is to lose nothing.
	Million Result
	// DoubleWipes and WeakQuorums go beyond what the quorums allow.
	DoubleWipes, WeakQuorums Result
	// Crowd and CrowdWithoutCopies read a few keys very often.
	Crowd, CrowdWithoutCopies Result
}

// Study plays the scenarios of docs/ring.md.
func Study(seed uint64) Findings {
	crowd := Scenario{Seed: seed, Members: 10, Operations: 60_000, Rate: 100, Workload: Crowd}
	without := crowd
	without.NoCopies = true
	return Findings{
		Million:     Run(Scenario{Seed: seed, Members: 10, Operations: 1_000_000, Rate: 200, Churn: Survivable}),
		DoubleWipes: Run(Scenario{Seed: seed, Members: 5, Operations: 20_000, Rate: 25, Churn: []Event{Crash, WipeTwo}}),
		WeakQuorums: Run(Scenario{Seed: seed, Members: 5, Operations: 20_000, Rate: 25, Churn: []Event{Crash, Wipe}, Quorums: directory.Quorums{N: 3, R: 1, W: 1}}),
		Crowd:       Run(crowd), CrowdWithoutCopies: Run(without),
	}
}

// Tables returns the findings in Markdown.
func (f Findings) Tables() []string {
	churn := table{results: []Result{f.Million, f.DoubleWipes, f.WeakQuorums}}
	churn.head("one event at a time", "two disks wiped at once", "R = W = 1")
	churn.row("simulated time", func(r Result) string { return fmt.Sprintf("%.0f min", r.Took.Minutes()) })
	churn.count("puts", func(r Result) int { return r.Puts })
	churn.count("gets", func(r Result) int { return r.Gets })
	for e := range events {
		churn.count("events: "+e.String(), func(r Result) int { return r.Events[e] })
	}
	churn.count("operations that found no quorum in time", func(r Result) int { return r.Unavailable })
	churn.count("operations whose own server crashed", func(r Result) int { return r.Cut })
	churn.count("gets from a copy", func(r Result) int { return r.FromCopies })
	churn.count("keys read again at the end", func(r Result) int { return r.Audited })
	churn.count("**confirmed values missing from a get**", func(r Result) int { return r.Faults.Lost })
	churn.count("**replaced or removed values shown**", func(r Result) int { return r.Faults.Stale + r.Faults.Returned })
	churn.count("**expired values shown**", func(r Result) int { return r.Faults.Expired })

	crowd := table{results: []Result{f.CrowdWithoutCopies, f.Crowd}}
	crowd.head("without copies", "with copies")
	crowd.row("gets from a copy", func(r Result) string { return fmt.Sprintf("%d%%", 100*r.FromCopies/r.Gets) })
	crowd.count("reads that owners served to others", func(r Result) int { return r.Reads })
	crowd.count("those that the busiest owner served", func(r Result) int { return r.BusiestReads })
	crowd.count("messages of all kinds", func(r Result) int { return r.Messages })
	crowd.row("mean time of a get", func(r Result) string { return fmt.Sprintf("%d ms", r.Waited/time.Duration(r.Gets)/time.Millisecond) })
	crowd.count("replaced values shown", func(r Result) int { return r.Faults.Stale })
	return []string{churn.String(), crowd.String()}
}

// table has a column for each result.
type table struct {
	strings.Builder
	results []Result
}

func (t *table) head(names ...string) {
	fmt.Fprintf(t, "| | %s |\n| --- |%s\n", strings.Join(names, " | "), strings.Repeat(" ---: |", len(names)))
}

func (t *table) row(name string, cell func(Result) string) {
	fmt.Fprintf(t, "| %s |", name)
	for _, r := range t.results {
		fmt.Fprintf(t, " %s |", cell(r))
	}
	fmt.Fprintln(t)
}

func (t *table) count(name string, cell func(Result) int) {
	t.row(name, func(r Result) string {
		digits := fmt.Sprint(cell(r))
		for at := len(digits) - 3; at > 0; at -= 3 {
			digits = digits[:at] + "," + digits[at:]
		}
		return digits
	})
}
