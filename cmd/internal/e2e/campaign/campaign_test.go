package campaign

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/campaign/checker"
	"example.org/ums/cmd/internal/e2e/campaign/faults"
	"example.org/ums/cmd/internal/e2e/campaign/ledger"
	"example.org/ums/cmd/internal/e2e/campaign/load"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

var (
	faultCount   = flag.Int("faults", -1, "how many faults to make (default: one of each kind)")
	messageCount = flag.Int("messages", 2000, "how many messages to send")
	diskCount    = flag.Int("disks", 1, "how many of the three servers have a disk that fails, which needs Linux and root")
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestCampaign(t *testing.T) {
	chance := rig.Seeded(t)
	// Reading or verifying all that is stored shows no progress until it ends.
	patience := 3*rig.Patience + time.Duration(*messageCount)*time.Millisecond/2
	w := topology.New(t, topology.Options{Patience: patience, Disks: *diskCount, Quiet: *messageCount > 10_000})
	kinds := faults.Kinds(t, w)
	count := *faultCount
	if count < 0 {
		count = len(kinds)
	}
	plan, book := faults.Plan(kinds, count, chance), &ledger.Ledger{Seed: chance.Uint64()}
	timeline := newLog(t, w, "timeline")
	run := &faults.Run{World: w, Timeline: timeline}
	sending := load.Start(w, book, *messageCount, chance, newLog(t, w, "senders"))
	report := newReport(t, run, sending)

	w.Fail(run.Inflict(plan, sending))
	sending.Wait()
	report.phase("load and faults")
	var verdict checker.Verdict
	if w.Context().Err() == nil {
		// What was written by a clock that was ahead waits for its date, so that hour now passes.
		for _, clock := range w.Clocks() {
			check.OK(t, clock.Set(1))
		}
		var err error
		verdict, err = checker.Check(w, book, report.doing)
		w.Fail(err)
		report.phase("settling and checking")
	}
	report.close(plan, verdict, w.Stop())

	const mostShown = 50
	for _, finding := range verdict.Findings[:min(len(verdict.Findings), mostShown)] {
		t.Error(finding)
	}
	for _, count := range verdict.Counts {
		if count.Delivered == 0 {
			t.Errorf("nothing was delivered by %s", count.Path)
		}
	}
	if err := context.Cause(w.Context()); err != nil {
		t.Error(err)
	}
	if t.Failed() {
		t.Logf("%d findings; the faults were:\n%s", len(verdict.Findings), rig.ReadFile(t, timeline.Name()))
	}
}

func newLog(t *testing.T, w *topology.World, name string) *os.File {
	log := check.Must(os.Create(filepath.Join(w.Logs, name+".log")))(t)
	t.Cleanup(func() { log.Close() })
	return log
}
