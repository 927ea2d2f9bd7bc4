package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
)

// awaitWrites returns once the files in a directory have been seen to change a
// number of times, or none of the processes that could cause that is left.
func awaitWrites(t *testing.T, dir string, writes int, causes ...*rig.Process) {
	t.Helper()
	same := func(a, b fs.FileInfo) bool { return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) }
	before := rig.FilesIn(dir)
	if !rig.Poll(time.Millisecond, func() bool {
		if now := rig.FilesIn(dir); !maps.EqualFunc(before, now, same) {
			before, writes = now, writes-1
		}
		return writes <= 0 || !slices.ContainsFunc(causes, (*rig.Process).Running)
	}) {
		t.Fatalf("nothing is written in %s, and the senders hang", dir)
	}
}

// flow is the mail from one user to another, and what the sender was told of it.
type flow struct {
	from, to   *rig.Device
	attachment string
	sends      []*rig.Process
}

const burst = 20

// sendSmall starts a burst of messages, each with a text of its own.
func (f *flow) sendSmall() *rig.Process {
	var lines strings.Builder
	for i := range burst {
		fmt.Fprintf(&lines, "small %d.%d\n", len(f.sends), i)
	}
	return f.begin(lines.String(), "--lines")
}

func (f *flow) sendLarge() *rig.Process {
	return f.begin(fmt.Sprintf("large %d", len(f.sends)), "-a", f.attachment)
}

func (f *flow) begin(text string, flags ...string) *rig.Process {
	p := f.from.Feed(strings.NewReader(text), append([]string{"send", f.to.Address, "--json"}, flags...)...)
	f.sends = append(f.sends, p)
	return p
}

// wantExactlyOnce requires every confirmed message to arrive, nothing to arrive
// twice, and whatever arrives to be whole. It returns how many were confirmed.
func (f *flow) wantExactlyOnce(t *testing.T) (confirmed int) {
	t.Helper()
	f.from.AwaitDelivery()
	ids, texts := map[string]bool{}, map[string]bool{}
	for _, m := range f.to.Ls("--all") {
		if texts[m.Text] || !m.Verified || m.From != f.from.Address {
			t.Errorf("%+v is a repeat, or not verified as from %s", m, f.from.Address)
		}
		ids[m.ID], texts[m.Text] = true, true
		if strings.HasPrefix(m.Text, "large") {
			f.to.WantAttachment(m.ID, f.attachment)
		}
	}
	statuses := map[string]int{}
	for _, p := range f.sends {
		for _, sent := range rig.Decode[rig.Sending](t, p.Stdout.String()) {
			statuses[sent.Status]++
			if confirmed++; !ids[sent.ID] {
				t.Errorf("%s was confirmed as %s, and never reached %s", sent.ID, sent.Status, f.to.Address)
			}
		}
	}
	t.Logf("%d messages reached %s; their sender had been told %v", len(ids), f.to.Address, statuses)
	return confirmed
}

func TestKillingServersLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	const rounds = 12
	random, w := rig.Seeded(t), rig.NewWorld(t)
	w.Acquaint()
	attachment := rig.RandomFile(t, "load.bin", rig.Large)
	flows := []*flow{{from: w.Alice, to: w.Bob, attachment: attachment}, {from: w.Bob, to: w.Alice, attachment: attachment}}
	for range rounds {
		var load []*rig.Process
		for _, f := range flows {
			load = append(load, f.sendSmall(), f.sendLarge())
		}
		victims := [][]*rig.Server{{w.A}, {w.B}, {w.A, w.B}, {w.B, w.A}}[random.IntN(4)]
		for _, victim := range victims {
			awaitWrites(t, victim.Dir, 1+random.IntN(12), load...)
			victim.Kill()
		}
		for _, victim := range victims {
			victim.Serve()
		}
		for _, p := range load {
			p.Exits(0) // With its server gone, a sender has its outbox.
		}
	}
	for _, f := range flows {
		if got, want := f.wantExactlyOnce(t), rounds*(burst+1); got != want {
			t.Errorf("%d messages were confirmed, want %d", got, want)
		}
	}
	for _, s := range []*rig.Server{w.A, w.B} {
		s.AwaitEmptyQueue()
		s.WantClean()
	}
}

func TestKillingTheSenderLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	const rounds = 16
	random, w := rig.Seeded(t), rig.NewWorld(t)
	f := &flow{from: w.Alice, to: w.Bob, attachment: rig.RandomFile(t, "load.bin", 2*rig.Large)}
	for range rounds {
		victim := []func() *rig.Process{f.sendSmall, f.sendLarge}[random.IntN(2)]()
		// Its profile is written as it seals, and its server's store as it uploads.
		awaitWrites(t, []string{w.Alice.Dir, w.A.Dir}[random.IntN(2)], 1+random.IntN(6), victim)
		victim.Kill()
	}
	f.sendLarge().Exits(0)
	if f.wantExactlyOnce(t) == 0 {
		t.Error("no message was confirmed")
	}
	if kept, arrived := len(w.Alice.Ls("sent")), len(w.Bob.Ls()); kept != arrived {
		t.Errorf("the sender has copies of %d messages, and %d arrived", kept, arrived)
	}
	w.A.WantClean()
	w.B.WantClean()
}
