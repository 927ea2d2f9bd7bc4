package campaign

import (
	"context"
	"flag"
	"math/rand/v2"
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
)

// Options returns those for a world that suit the flags.
func Options() topology.Options {
	// Reading or verifying all that is stored shows no progress until it ends.
	patience := 3*rig.Patience + time.Duration(*messageCount)*time.Millisecond/2
	return topology.Options{Patience: patience, Quiet: *messageCount > 10_000}
}

// Messages returns how many the flags ask for.
func Messages() int { return *messageCount }

// Campaign is one run: [Begin], [Campaign.Wage] and [Campaign.End].
type Campaign struct {
	World *topology.World
	Book  *ledger.Ledger
	Load  *load.Load
	// Timeline is shown if the campaign fails.
	Timeline *os.File
	// Verdict is empty until Wage has returned.
	Verdict checker.Verdict

	t      *testing.T
	plan   []faults.Fault
	run    *faults.Run
	report *report
}

// Begin plans the messages and as many faults as the flags say, and sends the first message of each client.
func Begin(t *testing.T, w *topology.World, kinds []faults.Kind, messages int, chance *rand.Rand) *Campaign {
	count := *faultCount
	if count < 0 {
		count = len(kinds)
	}
	c := &Campaign{t: t, World: w, plan: faults.Plan(kinds, count, chance), Book: &ledger.Ledger{Seed: chance.Uint64()}, Timeline: newLog(t, w, "timeline")}
	c.run = &faults.Run{World: w, Timeline: c.Timeline}
	c.Load = load.Start(w, c.Book, messages, chance, newLog(t, w, "senders"))
	c.report = newReport(t, c.run, c.Load)
	return c
}

// Wage sends the rest amid the faults, and accounts for every message.
func (c *Campaign) Wage() {
	w := c.World
	c.report.doing("sending")
	w.Fail(c.run.Inflict(c.plan, c.Load))
	c.Load.Wait()
	c.report.phase("load and faults")
	c.Then("settling and checking", func() (err error) {
		// What was written by a clock that was ahead waits for its date, so that hour now passes.
		for _, clock := range w.Clocks() {
			check.OK(c.t, clock.Set(1))
		}
		c.Verdict, err = checker.Check(w, c.Book, c.report.doing)
		return err
	})
}

// Then takes a step, unless the campaign has failed.
func (c *Campaign) Then(name string, step func() error) {
	if c.World.Context().Err() == nil {
		c.report.doing(name)
		c.World.Fail(step())
		c.report.phase(name)
	}
}

// End stops the world, prints the tables, and fails the test if anything was wrong.
func (c *Campaign) End() {
	t := c.t
	c.report.close(c.plan, c.Verdict, c.World.Stop())

	const mostShown = 50
	for _, finding := range c.Verdict.Findings[:min(len(c.Verdict.Findings), mostShown)] {
		t.Error(finding)
	}
	for _, count := range c.Verdict.Counts {
		if count.Delivered == 0 {
			t.Errorf("nothing was delivered by %s", count.Path)
		}
	}
	if err := context.Cause(c.World.Context()); err != nil {
		t.Error(err)
	}
	if t.Failed() {
		t.Logf("%d findings; the faults were:\n%s", len(c.Verdict.Findings), rig.ReadFile(t, c.Timeline.Name()))
	}
}

func newLog(t *testing.T, w *topology.World, name string) *os.File {
	log := check.Must(os.Create(filepath.Join(w.Logs, name+".log")))(t)
	t.Cleanup(func() { log.Close() })
	return log
}
