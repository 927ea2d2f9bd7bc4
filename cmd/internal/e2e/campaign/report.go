package campaign

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"text/tabwriter"
	"time"

	"example.org/ums/cmd/internal/e2e/campaign/checker"
	"example.org/ums/cmd/internal/e2e/campaign/faults"
	"example.org/ums/cmd/internal/e2e/campaign/load"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/internal/check"
)

// report logs progress every half minute, and a table at the end.
type report struct {
	t      *testing.T
	task   atomic.Pointer[string]
	since  time.Time
	phases []string
}

func newReport(t *testing.T, run *faults.Run, sending *load.Load) *report {
	r := &report{t: t, since: time.Now()}
	r.doing("beginning")
	var ticking sync.WaitGroup
	t.Cleanup(ticking.Wait)
	ticking.Go(func() {
		for run.World.Sleep(30*time.Second) == nil {
			t.Logf("%s: %d faults, %d messages; %.500s", run.World.Stamp(), run.Begun(), sending.Tried(), *r.task.Load())
		}
	})
	return r
}

func (r *report) doing(task string) { r.task.Store(&task) }

// phase notes that one has ended.
func (r *report) phase(name string) {
	r.phases = append(r.phases, fmt.Sprintf("%s\t%.0f", name, time.Since(r.since).Seconds()))
	r.since = time.Now()
}

func (r *report) close(plan []faults.Fault, verdict checker.Verdict, spent map[topology.Role]time.Duration) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "messages\tsent\tdelivered\tfailed, sender told\tin doubt\tof those arrived")
	all := checker.Count{Path: "all"}
	for _, c := range verdict.Counts {
		all.Sent, all.Delivered, all.Failed = all.Sent+c.Sent, all.Delivered+c.Delivered, all.Failed+c.Failed
		all.Doubtful, all.Surfaced = all.Doubtful+c.Doubtful, all.Surfaced+c.Surfaced
	}
	for _, c := range append(verdict.Counts, all) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", c.Path, c.Sent, c.Delivered, c.Failed, c.Doubtful, c.Surfaced)
	}

	kinds, flaws := map[string]int{}, map[checker.Flaw]int{}
	for _, f := range plan {
		kinds[f.Kind]++
	}
	fmt.Fprintf(table, "\nfaults\t%d\n", len(plan))
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		fmt.Fprintf(table, "%s\t%d\n", kind, kinds[kind])
	}
	for _, f := range verdict.Findings {
		flaws[f.Flaw]++
	}
	fmt.Fprintf(table, "\nfindings\t%d\n", len(verdict.Findings))
	for _, flaw := range []checker.Flaw{checker.Lost, checker.Repeated, checker.Altered, checker.Invented, checker.Unequal} {
		fmt.Fprintf(table, "%s\t%d\n", flaw, flaws[flaw])
	}

	var own syscall.Rusage
	check.OK(r.t, syscall.Getrusage(syscall.RUSAGE_SELF, &own))
	spent["the campaign"] = time.Duration(own.Utime.Nano() + own.Stime.Nano())
	fmt.Fprintf(table, "\ntime\tseconds\n%s\n", strings.Join(r.phases, "\n"))
	for _, role := range slices.Sorted(maps.Keys(spent)) {
		fmt.Fprintf(table, "processor time of %s\t%.1f\n", role, spent[role].Seconds())
	}
	check.OK(r.t, table.Flush())
	r.t.Logf("\n%s", &text)
}
